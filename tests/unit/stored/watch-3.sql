PRAGMA user_version = 3;
BEGIN TRANSACTION;
CREATE TABLE attempts (
    job TEXT, start REAL, machine TEXT, address TEXT, end REAL, outcome TEXT, reason TEXT,
    cut_off REAL, reconnected REAL, earlier_cuts TEXT, age REAL, owner TEXT DEFAULT '', cores INTEGER DEFAULT 1, executing REAL, exited REAL, code INTEGER DEFAULT 0, subcode INTEGER DEFAULT 0, other_machines TEXT DEFAULT '', exit_code INTEGER DEFAULT 0, server TEXT DEFAULT '', PRIMARY KEY (job, start)
);
INSERT INTO "attempts" VALUES('4.1',1700000000.0,'w7','192.0.2.7',1700000160.0,'lost','The lease expired',1700000100.0,NULL,'[]',900.0,'',1,NULL,NULL,0,0,'',0,'');
INSERT INTO "attempts" VALUES('5.0',1700000200.0,'w7','192.0.2.7',1700000300.0,'held','The output is missing',NULL,NULL,'[]',900.0,'user1',4,1700000210.0,1700000290.0,12,2,'w8',0,'');
INSERT INTO "attempts" VALUES('6.0',1700000400.0,'w7','',1700000401.0,'finished','',NULL,NULL,'[]',900.0,'user1',1,NULL,NULL,0,0,'',1,'data.example.org');
CREATE TABLE episodes (key INTEGER PRIMARY KEY, start REAL, end REAL, age REAL, body TEXT);
INSERT INTO "episodes" VALUES(2,1700000100.0,1700000160.0,900.0,'{"id": "jobs_stranded", "severity": "warning", "subject": "", "start": 1700000100, "end": 1700000160, "summary": "This host has lost touch with 1 job on w7.", "fix": "Bring it back.", "evidence": {"lines": 3}, "peers": ["192.0.2.7"], "jobs": ["4.1"], "calls": ["dropped", "startd"], "stops": [], "echoes": {"peer_unreachable": "1 peer did not answer."}}');
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT);
INSERT INTO "facts" VALUES('shadow_log','[12, 3400]');
INSERT INTO "facts" VALUES('node','{"machine": "submit", "kinds": ["submit"], "addresses": ["192.0.2.11"], "timers": [["SCHEDD_INTERVAL", 300]], "interval": 300, "probes": ["192.0.2.7"], "is_behind_ccb": false}');
INSERT INTO "facts" VALUES('age','900');
CREATE TABLE usage (minute INTEGER PRIMARY KEY, core_seconds INTEGER, age INTEGER);
INSERT INTO "usage" VALUES(28333333,120,900);
INSERT INTO "usage" VALUES(28333334,240,900);
CREATE TABLE watched (key INTEGER PRIMARY KEY, start REAL, end REAL, age REAL);
INSERT INTO "watched" VALUES(1,1700000000.0,1700000900.0,900.0);
CREATE INDEX attempts_by_end ON attempts (end);
COMMIT;
