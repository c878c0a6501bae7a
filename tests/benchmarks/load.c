/* load PORT HEX COUNT AT_ONCE RATE: makes COUNT loopback connections, at most AT_ONCE at a time
 * and RATE a second (0 for no limit). Each sends the bytes HEX and waits for one byte.
 * SIGTERM stops it starting more. Prints the outcome as JSON. */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

enum { MAX_DESCRIPTOR = 1 << 16, BATCH = 256, PATIENCE_MS = 30000 };

static struct sockaddr_in target = {.sin_family = AF_INET};
static unsigned char request[512];
static size_t request_size;
static struct { double since; int sent; } clients[MAX_DESCRIPTOR];
static double *waits;
static long open_now, answered, refused, lost;
static int epoll;
static volatile sig_atomic_t stopping;

static void stop(int number) { stopping = number; }

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void finish(int client, long *outcome)
{
    /* A reset leaves no TIME-WAIT behind to slow the rounds that follow. */
    struct linger reset = {1, 0};
    setsockopt(client, SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
    close(client);
    ++*outcome;
    open_now--;
}

static void send_request(int client, int operation)
{
    int sent = clients[client].sent = send(client, request, request_size, MSG_NOSIGNAL) > 0;
    struct epoll_event event = {sent ? EPOLLIN : EPOLLOUT, {.fd = client}};
    if (sent || errno == EAGAIN)
        epoll_ctl(epoll, operation, client, &event);
    else
        finish(client, errno == ECONNREFUSED ? &refused : &lost);
}

static void start(void)
{
    int client = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    if (client < 0 || client >= MAX_DESCRIPTOR)
        err(1, "socket");
    clients[client].since = now();
    open_now++;
    if (!connect(client, (struct sockaddr *)&target, sizeof target) || errno == EINPROGRESS)
        send_request(client, EPOLL_CTL_ADD);
    else if (errno == ECONNREFUSED)
        finish(client, &refused);
    else
        err(1, "connect");
}

static void advance(int client)
{
    char answer;
    if (!clients[client].sent) {
        send_request(client, EPOLL_CTL_MOD);
    } else if (recv(client, &answer, 1, 0) == 1) {
        waits[answered] = now() - clients[client].since;
        finish(client, &answered);
    } else {
        finish(client, &lost);
    }
}

int main(int argc, char **argv)
{
    if (argc != 6)
        errx(2, "usage: load PORT HEX COUNT AT_ONCE RATE");
    target.sin_port = htons(atoi(argv[1]));
    target.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    while (request_size < sizeof request &&
           sscanf(argv[2] + 2 * request_size, "%2hhx", request + request_size) == 1)
        request_size++;
    long count = atol(argv[3]), at_once = atol(argv[4]), rate = atol(argv[5]), started = 0;
    waits = calloc(count + 1, sizeof *waits);
    epoll = epoll_create1(0);
    signal(SIGTERM, stop);

    double began = now();
    for (;;) {
        if (stopping)
            count = started;
        long due = rate ? (long)((now() - began) * rate) + 1 : count;
        for (; started < count && started < due && open_now < at_once; started++)
            start();
        if (started == count && !open_now)
            break;
        int pacing = rate && started < count && open_now < at_once;
        struct epoll_event events[BATCH];
        int ready = epoll_wait(epoll, events, BATCH, pacing ? 1 : PATIENCE_MS);
        if (!ready && !pacing)
            break;
        for (int index = 0; index < ready; index++)
            advance(events[index].data.fd);
    }

    double seconds = now() - began;
    qsort(waits, answered, sizeof *waits, ascending);
    printf("{\"answered\": %ld, \"refused\": %ld, \"lost\": %ld, \"median_wait\": %f, "
           "\"seconds\": %f}\n", answered, refused, lost + open_now, waits[answered / 2], seconds);
}
