-- One cycle of log/db from a run of Cylc 8.7. forecast failed once and was retried.
CREATE TABLE task_events(name TEXT, cycle TEXT, time TEXT, submit_num INTEGER, event TEXT, message TEXT);
INSERT INTO task_events VALUES('prep','20260101T0600Z','2026-12-25T06:10:03Z',1,'started','');
INSERT INTO task_events VALUES('prep','20260101T0600Z','2026-12-25T06:10:03Z',1,'message debug','_cylc_profiler: {"max_rss": 52428800, "cpu_time": 1500, "memory_allocated": 1073741824}');
INSERT INTO task_events VALUES('prep','20260101T0600Z','2026-12-25T06:10:05Z',1,'succeeded','');
INSERT INTO task_events VALUES('forecast','20260101T0600Z','2026-12-25T06:10:09Z',1,'started','');
INSERT INTO task_events VALUES('forecast','20260101T0600Z','2026-12-25T06:10:09Z',1,'message debug','_cylc_profiler: {"max_rss": 4000000001, "cpu_time": 7200000, "memory_allocated": 8589934592}');
INSERT INTO task_events VALUES('forecast','20260101T0600Z','2026-12-25T06:10:09Z',1,'signaled','ERR');
INSERT INTO task_events VALUES('forecast','20260101T0600Z','2026-12-25T06:10:09Z',1,'critical','failed/ERR');
INSERT INTO task_events VALUES('forecast','20260101T0600Z','2026-12-25T06:10:13Z',2,'started','');
INSERT INTO task_events VALUES('forecast','20260101T0600Z','2026-12-25T06:10:13Z',2,'message debug','_cylc_profiler: {"max_rss": 4000000002, "cpu_time": 7200000, "memory_allocated": 8589934592}');
INSERT INTO task_events VALUES('forecast','20260101T0600Z','2026-12-25T06:10:15Z',2,'succeeded','');
INSERT INTO task_events VALUES('post','20260101T0600Z','2026-12-25T06:10:18Z',1,'started','');
INSERT INTO task_events VALUES('post','20260101T0600Z','2026-12-25T06:10:18Z',1,'succeeded','');
CREATE TABLE task_jobs(cycle TEXT, name TEXT, submit_num INTEGER, flow_nums TEXT, is_manual_submit INTEGER, try_num INTEGER, time_submit TEXT, time_submit_exit TEXT, submit_status INTEGER, time_run TEXT, time_run_exit TEXT, run_signal TEXT, run_status INTEGER, platform_name TEXT, job_runner_name TEXT, job_id TEXT, PRIMARY KEY(cycle, name, submit_num));
INSERT INTO task_jobs VALUES('20260101T0600Z','prep',1,'[1]',0,1,'2026-12-25T06:09:59Z','2026-12-25T06:09:59Z',0,'2026-12-25T06:10:01Z','2026-12-25T06:10:04Z',NULL,0,'localhost','background','17376');
INSERT INTO task_jobs VALUES('20260101T0600Z','forecast',1,'[1]',0,1,'2026-12-25T06:10:06Z','2026-12-25T06:10:07Z',0,'2026-12-25T06:10:08Z','2026-12-25T06:10:09Z','ERR',1,'localhost','background','17454');
INSERT INTO task_jobs VALUES('20260101T0600Z','forecast',2,'[1]',0,2,'2026-12-25T06:10:11Z','2026-12-25T06:10:12Z',0,'2026-12-25T06:10:12Z','2026-12-25T06:10:14Z',NULL,0,'localhost','background','17544');
INSERT INTO task_jobs VALUES('20260101T0600Z','post',1,'[1]',0,1,'2026-12-25T06:10:16Z','2026-12-25T06:10:17Z',0,'2026-12-25T06:10:17Z','2026-12-25T06:10:18Z',NULL,0,'localhost','background','17628');
