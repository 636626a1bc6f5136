-- A database of format 1, as sqlite3's .dump prints it. Every later jobmon must open it: never edit it.
PRAGMA application_id = 1246580558;
PRAGMA user_version = 1;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE job_rows (step TEXT, name TEXT, scheduler TEXT, user TEXT, state TEXT, started INTEGER, wall_ms INTEGER, cpus REAL, max_rss_bytes INTEGER, memory_limit_bytes INTEGER, nodes INTEGER, nodes_seen INTEGER, scope TEXT, memory_source TEXT, cpu_quota REAL, cpu_time_ms INTEGER, oom_kills INTEGER, job_id TEXT, attempt INTEGER, cluster TEXT, workflow TEXT, cycle TEXT, array_index INTEGER, host TEXT, exit_status INTEGER, time_limit_ms INTEGER, kernel_peak_bytes INTEGER, stalled_ms INTEGER, cpu_source TEXT, end_reason TEXT, oom_limit TEXT, stalls INTEGER, last_stall_offset_ms INTEGER, last_stall_ms INTEGER, stall_cause TEXT, id_is_generated INTEGER, source_id TEXT, raw_job_id TEXT, workflow_task TEXT, cgroup TEXT, max_rss_sampled_bytes INTEGER, max_cache_bytes INTEGER, max_swap_bytes INTEGER, max_hugetlb_bytes INTEGER, max_thp_bytes INTEGER, max_tasks INTEGER, cpu_user_ms INTEGER, cpu_system_ms INTEGER, throttled_ms INTEGER, io_read_bytes INTEGER, io_write_bytes INTEGER, cpu_pressure_ms INTEGER, memory_pressure_ms INTEGER, io_pressure_ms INTEGER, major_faults INTEGER, tags BLOB, is_import INTEGER, is_foreign INTEGER, first_ms INTEGER, last_ms INTEGER, id INTEGER PRIMARY KEY);
INSERT INTO job_rows VALUES(NULL,'model','slurm','ann','timeout',1767225600000,60000,4.0,2147483648,NULL,3,2,'job','cgroup-v2',NULL,90000,NULL,'7',1,NULL,NULL,NULL,NULL,'n1',NULL,NULL,NULL,NULL,'cgroup-v2',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'a',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,X'636f6d6d69740061626300',0,0,1767223800000,1767227460000,1);
INSERT INTO job_rows VALUES(NULL,NULL,'slurm',NULL,'succeeded',1767312000000,9000,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,5000,NULL,'8',1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'sacct',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1,0,1767311970000,1767312039000,2);
CREATE TABLE records (step TEXT, name TEXT, scheduler TEXT, user TEXT, state TEXT, started INTEGER, wall_ms INTEGER, cpus REAL, max_rss_bytes INTEGER, memory_limit_bytes INTEGER, nodes INTEGER, nodes_seen INTEGER, scope TEXT, memory_source TEXT, cpu_quota REAL, cpu_time_ms INTEGER, oom_kills INTEGER, job_id TEXT, attempt INTEGER, cluster TEXT, workflow TEXT, cycle TEXT, array_index INTEGER, host TEXT, exit_status INTEGER, time_limit_ms INTEGER, kernel_peak_bytes INTEGER, stalled_ms INTEGER, cpu_source TEXT, end_reason TEXT, oom_limit TEXT, stalls INTEGER, last_stall_offset_ms INTEGER, last_stall_ms INTEGER, stall_cause TEXT, id_is_generated INTEGER, source_id TEXT, raw_job_id TEXT, workflow_task TEXT, cgroup TEXT, max_rss_sampled_bytes INTEGER, max_cache_bytes INTEGER, max_swap_bytes INTEGER, max_hugetlb_bytes INTEGER, max_thp_bytes INTEGER, max_tasks INTEGER, cpu_user_ms INTEGER, cpu_system_ms INTEGER, throttled_ms INTEGER, io_read_bytes INTEGER, io_write_bytes INTEGER, cpu_pressure_ms INTEGER, memory_pressure_ms INTEGER, io_pressure_ms INTEGER, major_faults INTEGER, tags BLOB, is_import INTEGER, is_foreign INTEGER, first_ms INTEGER, last_ms INTEGER, id INTEGER PRIMARY KEY, row_id INTEGER NOT NULL, folder TEXT, fingerprint INTEGER);
INSERT INTO records VALUES(NULL,'model','slurm','ann','ended',1767225600000,60000,2.0,2147483648,NULL,3,1,'job','cgroup-v2',NULL,50000,NULL,'7',1,NULL,NULL,NULL,NULL,'n1',NULL,NULL,NULL,NULL,'cgroup-v2',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'a',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,X'636f6d6d69740061626300',0,0,1767223800000,1767227460000,1,1,'/spool/a',NULL);
INSERT INTO records VALUES(NULL,NULL,'slurm','ann','ended',1767225600000,60000,2.0,1073741824,NULL,3,1,'job','cgroup-v2',NULL,40000,NULL,'7',1,NULL,NULL,NULL,NULL,'n2',NULL,NULL,NULL,NULL,'cgroup-v2',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'b',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,0,1767223800000,1767227460000,2,1,'/spool/b',NULL);
INSERT INTO records VALUES(NULL,NULL,'slurm','ann','timeout',1767225600000,61000,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'7',1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1,0,1767225570000,1767225691000,3,1,NULL,NULL);
CREATE TABLE recordings (record_id INTEGER PRIMARY KEY, end_offset_ms INTEGER, snapshot TEXT, series BLOB);
INSERT INTO recordings VALUES(1,60000,'threads',X'6a6f626d6f6e2d7365726965732031207273735f6279746573206370755f74696d655f6d732063616368655f627974657320737761705f62797465732068756765746c625f6279746573207468705f6279746573207461736b73206370755f757365725f6d73206370755f73797374656d5f6d73207468726f74746c65645f6d7320696f5f726561645f627974657320696f5f77726974655f6279746573206370755f70726573737572655f6d73206d656d6f72795f70726573737572655f6d7320696f5f70726573737572655f6d73206d616a6f725f6661756c7473206f6f6d5f6b696c6c730a0c987503e0f5d1f00ac0f0f50b78de0c987503e2f5d1f002c0f0f50b4e880c987503be94dc9e02c0f0f50ba78b0c9875039f8aae8f05c0f0f50b6c60');
INSERT INTO recordings VALUES(2,60000,NULL,X'6a6f626d6f6e2d7365726965732031207273735f6279746573206370755f74696d655f6d732063616368655f627974657320737761705f62797465732068756765746c625f6279746573207468705f6279746573207461736b73206370755f757365725f6d73206370755f73797374656d5f6d73207468726f74746c65645f6d7320696f5f726561645f627974657320696f5f77726974655f6279746573206370755f70726573737572655f6d73206d656d6f72795f70726573737572655f6d7320696f5f70726573737572655f6d73206d616a6f725f6661756c7473206f6f6d5f6b696c6c730a0da09c0103c4a5fee206aacddb0caaaf0da09c0103bcda819d01aacddb0cf69d0da09c0103e7cc99b302accddb0c6caa');
CREATE TABLE job_tags (row_id INTEGER, key TEXT, value TEXT, PRIMARY KEY (row_id, key)) WITHOUT ROWID;
INSERT INTO job_tags VALUES(1,'commit','abc');
CREATE TABLE totals (jobs INTEGER NOT NULL);
INSERT INTO totals VALUES(2);
CREATE INDEX rows_by_id ON job_rows (job_id, step, is_import);
CREATE INDEX rows_by_start ON job_rows (started);
CREATE INDEX rows_by_raw_id ON job_rows (raw_job_id) WHERE raw_job_id IS NOT NULL;
CREATE INDEX rows_by_task ON job_rows (workflow_task, workflow) WHERE workflow_task IS NOT NULL;
CREATE INDEX records_by_row ON records (row_id);
CREATE INDEX records_by_id ON records (job_id, last_ms, first_ms);
CREATE INDEX records_by_raw_id ON records (raw_job_id, last_ms, first_ms) WHERE raw_job_id IS NOT NULL;
CREATE INDEX records_by_task ON records (workflow_task, workflow) WHERE workflow_task IS NOT NULL;
CREATE INDEX records_by_source ON records (source_id, user) WHERE source_id IS NOT NULL;
CREATE INDEX records_by_folder ON records (folder, fingerprint) WHERE folder IS NOT NULL;
CREATE VIEW jobs AS SELECT
 job_id AS job_id,
 attempt AS attempt,
 step AS step,
 name AS name,
 scheduler AS scheduler,
 cluster AS cluster,
 workflow AS workflow,
 cycle AS cycle,
 array_index AS array_index,
 user AS user,
 host AS host,
 state AS state,
 exit_status AS exit_status,
 strftime('%Y-%m-%dT%H:%M:%SZ', started / 1000, 'unixepoch') AS started,
 wall_ms AS wall_ms,
 time_limit_ms AS time_limit_ms,
 cpus AS cpus,
 cpu_time_ms / (wall_ms * cpus) AS cpu_efficiency,
 max_rss_bytes AS max_rss_bytes,
 kernel_peak_bytes AS kernel_peak_bytes,
 memory_limit_bytes AS memory_limit_bytes,
 max_rss_bytes / CAST(memory_limit_bytes AS REAL) AS memory_efficiency,
 stalled_ms AS stalled_ms,
 nodes AS nodes,
 nodes_seen AS nodes_seen,
 scope AS scope,
 memory_source AS memory_source,
 cpu_source AS cpu_source,
 max_rss_sampled_bytes AS max_rss_sampled_bytes,
 cpu_time_ms AS cpu_time_ms,
 max_cache_bytes AS max_cache_bytes,
 max_swap_bytes AS max_swap_bytes,
 max_hugetlb_bytes AS max_hugetlb_bytes,
 max_thp_bytes AS max_thp_bytes,
 max_tasks AS max_tasks,
 cpu_user_ms AS cpu_user_ms,
 cpu_system_ms AS cpu_system_ms,
 throttled_ms AS throttled_ms,
 io_read_bytes AS io_read_bytes,
 io_write_bytes AS io_write_bytes,
 cpu_pressure_ms AS cpu_pressure_ms,
 memory_pressure_ms AS memory_pressure_ms,
 io_pressure_ms AS io_pressure_ms,
 major_faults AS major_faults,
 oom_kills AS oom_kills,
 id AS row_id FROM job_rows;
COMMIT;
