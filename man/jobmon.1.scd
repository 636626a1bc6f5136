jobmon(1)

; tests/cli/help.bats compares the entries on this page with the program. An entry is a line of
; bold names followed by an indented line.

# NAME

jobmon - measure what a batch job uses, and explain how it ended

# SYNOPSIS

*jobmon* _COMMAND_ [_OPTION_...] [_OPERAND_...]++
*jobmon help* [_COMMAND_]++
*jobmon --version*

# DESCRIPTION

One line in a job script starts a small monitor, which records the job's memory
and CPU use in a _job folder_ until the script ends. It needs no daemon, no root
and no settings.

```
#!/bin/bash
#SBATCH --mem=8G
jobmon start
srun ./model
```

Job folders collect in the _spool_. *load* puts them into an SQLite database,
from which *report*, *show*, *suggest* and *compare* answer:

```
jobmon load && jobmon report
```

jobmon knows the jobs of Slurm, PBS, Torque, LSF, Grid Engine, HTCondor and
Flux, the tasks of Cylc, Nextflow and Snakemake, containers and *systemd-run*
units. Anywhere else it measures the script's cgroup or process tree. If a
figure is missing or looks wrong, run *jobmon doctor* in the place of *jobmon
start*.

# COMMANDS

Options follow the command, as *--option* _VALUE_ or *--option*=_VALUE_. They
cannot be abbreviated, and *--* ends them. Those that several commands share are
under *OPTIONS*.

## start

*jobmon start* [_monitor options_] [_OPTION_...]

Takes a first sample, leaves a monitor in the background, and returns within 5
seconds. The monitor ends when the script that ran *start* does, and records its
exit status: always from Linux 6.15, and before that when it is quick enough.
Its messages go to _jobmon.log_ in the job folder. It needs room for 4 processes
under _pids.max_ and *ulimit -u*, and keeps 1.

With *--summary*, the job ends with a few lines on stderr: use against request,
the largest programs, and findings. *stop* prints them. Without a *stop*, they
are appended just after the script's end, but only if stderr is a file, is still
in its place, and no other process could write over them. Slurm kills the
monitor too soon for that, so end the script with *stop* there.

*--pid* _PID_
	End when this process does. 0: none. The default is the parent. If that is a
	subshell, or a wrapper such as *timeout*(1), and ends straight after
	*start*, it is the script above.

*--all-nodes*
	Also put a monitor on each other node of a Slurm job, through a step named
	jobmon that takes no resources from it. The nodes need jobmon at the same
	path, and a shared spool. If *--dir* has no %h, their folders are
	_DIR_/_HOST_.

*--strict*
	Exit with 1 on a failure. The default is a warning and 0.

## watch

*jobmon watch* [_monitor options_] [_OPTION_...]

The same monitor in the foreground, for a supervisor. It ends with the watched
process, at *jobmon stop*, or at SIGTERM, SIGINT or SIGHUP. After *jobmon watch
&*, a bare *wait* needs a *jobmon stop* first.

*--pid* _PID_
	As for *start*.

## mark

*jobmon mark* [_OPTION_...] _NAME_

Begins the phase _NAME_, which lasts until the next mark or the job's end. It
asks this job's monitor for a sample, and waits 5 seconds at most. Repeats of a
name add up to one phase. The time before the first mark is in no phase.

It finds the monitor as *stop* does. Inside the command of *run*, it marks both
the run and the job around it. Only the monitor's own user can mark.

A name of over 63 bytes is shortened. An empty one draws a warning, and counts
as _(other)_.

*--dir* _DIR_, *--job-id* _ID_, *--sysroot* _DIR_
	As given to *start*.

*--print-cylc-message*
	Print the job's figures so far on stdout, as an operand for *cylc message*.
	If the monitor has already ended, its last sample serves.

*--strict*
	As for *start*.

## stop

*jobmon stop* [_OPTION_...]

Asks this job's monitor for a last sample, and waits 5 seconds at
most. It is optional, but before Linux 6.15 it is the only sure way to record
the exit status. In the spool it finds the folder by the watched process among its ancestors, or else by the
job's id.

End the script with it in a container, and under Slurm before Linux 5.3. There
the monitor is killed before it can take a last sample by itself.

With *--summary*, here or on *start*, it prints the job's summary on stderr.
Each attempt of a job prints it once.

*--exit-status* _N_
	Record the job's exit status, from 0 to 255, even if the monitor is dead. An
	empty _N_ counts as no option.

*--dir* _DIR_, *--job-id* _ID_, *--sysroot* _DIR_
	As given to *start*.

*--cylc-message*
	Send the figures to Cylc with *cylc message*, as its own profiler does. If
	that takes over 2 seconds, it is left to finish while the job goes on.

*--strict*
	As for *start*.

## run

*jobmon run* [_monitor options_] [_OPTION_...] [*--*] _COMMAND_ [_ARGUMENT_...]

Runs _COMMAND_ under a monitor, as *time*(1) would, and prints a summary on
stderr. The command keeps its descriptors, environment, terminal and signals,
and *run* ends as it did.

With *cgroup_parent* set, the command gets a cgroup of its own. Otherwise it and
its descendants are measured through _/proc_. Inside a scheduler's job, each
*run* is a row with a *step*.

Work that a launcher such as *srun*, *ssh* or *docker* starts is not among the
descendants. *run* then warns, and the row is *partial* and gives no advice. Put
*run* inside the launcher, or use *start* for the whole job.

A config file, a spool or a stderr that hangs costs a few seconds, and the
command still runs. *run* takes 3 processes. Where _pids.max_ or *ulimit -u*
leaves fewer than 32 free, it warns and becomes the command, without a monitor.

*--quiet*
	Print no summary.

*--memory-limit* _SIZE_
	Limit the command's memory, page cache included and swap not. At least 1M.

*--cpu-limit* _CPUS_
	Limit it to this many CPUs, such as 1.5 or 50%.

Both limits need *cgroup_parent*. If one cannot apply, the command is not run.

## load

*jobmon load* [_OPTION_...] [_PATH_...]

Loads the job folders at or under each _PATH_, or else the spool. It follows no
link below _PATH_. Loading again updates running jobs and counts nothing twice,
and several loads can run at once. A job's monitors, its nodes and the
scheduler's record of it become one row. It has the scheduler's state, and the
monitors' measurements if they saw the whole job. If they did not, it has the
scheduler's times and the higher of each figure. What cannot be read is named
and skipped.

With the setting *user_databases*, root's *load* then brings each user's own
database up to date. For a user of such a site, *load* without a _PATH_ has
nothing to do. See *jobmon.conf*(5).

*--from* cylc|snakemake|nextflow|sacct|pbs|htcondor|gridengine
	Import a history. Each _PATH_ is the output of *sacct*(1), *qacct -j* or
	*condor_history -long*; an accounting file of PBS or Grid Engine; a Nextflow
	trace; Snakemake's benchmark files or their folder; or the folder of a Cylc 8
	run or workflow. A file may be in JSON where its program writes that, and may
	be compressed with gzip. - is stdin. See *EXAMPLES*. Times without a zone are
	local, so set *TZ* to the cluster's.

*--header* _LIST_
	The columns of a table that has no header, with commas, as in
	JobID,State,Elapsed. It goes with *--from* sacct, nextflow or snakemake.

*--lock-timeout* _TIME_
	How long to wait for another process's lock on the database. Default: 20s.

*--quiet*
	Print nothing but problems.

## report

*jobmon report* [_filter options_] [_list options_] [_OPTION_...]

Prints a row for each job in the database, oldest first. A table has the latest
20 rows and the columns that fit; CSV and JSON have them all.

*--format* table|csv|json|html|prometheus
	See *OUTPUT*. html is one page with charts, which works offline. prometheus
	needs *--by*.

*--by* _KEY_[,_KEY_...]
	Print a row for each group, and in a table box plots too. A _KEY_ is a job's
	column; the *day*, *week* or *month* of its start; *stem*, its name with \*
	for each number or id; *finding*, under which it counts once for each of its
	findings; or *tag:*_NAME_.

*--plot* max_rss_bytes|cpu_time_ms|wall_ms
	The figure that the box plots show. Default: memory.

*--parts* node|program|phase|step|gpu
	Print a row for each part of this kind on each host. With *--by name*, print
	a row for each name, the one with the most CPU time first.

## show

*jobmon show* [_filter options_] [_OPTION_...] _JOB_

Explains one job: use against request, charts of memory and CPU, findings, and
its threads at a stall. _JOB_ is a job folder, or an id in the database or the
spool, so it may still be running. A task of a Slurm array is also found by its
own number. Of several rows with one id, *show* takes the latest whole job and
lists the others.

Given an array's id, it prints the tasks' states, the spread of their memory and
time, and the outliers. CSV then has a row for each task.

Nodes, programs, phases and steps each get a table, unless it would only repeat
the job's figures. What ran on several nodes has one line, with the sum of their
CPU times and the highest node's memory. Lines under the charts show when each
phase and step ran, and which program was the largest or the busiest.

*--node* _HOST_
	The figures and charts of this one node.

*--attempt* _N_, *--step* _STEP_
	Choose another of those rows. So do the filters.

*--format* table|csv|json
	CSV is the series. JSON is one object: the job's columns, _tags_,
	_findings_, _snapshot_, _series_, _parts_ (each with its _series_ and
	_spans_) and _log_.

## top

*jobmon top* [_filter options_] [_list options_] [_OPTION_...] [_PATH_...]

Lists the running jobs at or under each _PATH_, or else in the spool, those with
findings first. Each node and each step is a row. It needs no *load*. On a
terminal it refreshes until you press *q*.

*--once*
	Print once and exit, as it does when the output is not a terminal.

*--refresh* _TIME_
	The time between two screens. Default: 2s.

*--format* table|csv|json|prometheus
	See *OUTPUT*. Only a table refreshes.

## suggest

*jobmon suggest* [_filter options_] [_OPTION_...]

Says what each family of jobs should request: the largest of its past runs plus
a margin, which is wider when they scatter, grow or are few. A run that was
killed for memory or time puts the advice well above that limit. Runs that
failed, may have crashed or were not seen whole can raise the advice, but never
lower it. The tasks of an array or of one run of a workflow are one submission,
and always count together. Each user gets advice of their own.

A table puts the largest savings and the most kills first, and leaves out names
with one run. CSV and JSON have every row, in the order of names.

A job with GPUs is also told how many it needs, and with how much memory. It
keeps enough CPUs to feed them.

*--by* _KEY_[,_KEY_...]
	Advice for each value of _KEY_, as for *report --by*. The default is
	_family_.

*--retries*
	Add *first_memory_bytes*: what to ask for first, where a job that is killed
	is retried with *memory_bytes*, and then with twice that.

*--scale-with* tag:_NAME_
	Learn memory and time as functions of that tag's number, such as an input's
	size. Where that does no better than a constant, the note says so and the
	advice is the constant. It takes three different numbers.

*--at* _VALUE_
	With *--scale-with*: *memory_bytes* and *wall_ms* are for this number. The
	note says how far it lies outside those seen. Above them, a figure that rises
	with the number but has no formula is empty.

*--for* slurm|pbs|torque|gridengine|lsf|htcondor|cylc|nextflow|snakemake
	Print lines to paste into that system's files, in place of the job's own
	request. They keep the job's nodes, its tasks, and whether it asked for
	memory by node or by CPU. *cylc* gives the directives of the batch system
	that the task ran under, and *pbs* gives Torque's for a job that ran under
	Torque. With *--retries* or *--scale-with*, HTCondor, Nextflow and Snakemake
	get expressions, and the others the constants.

*--format* table|csv|json
	See *OUTPUT*.

## compare

*jobmon compare* [_filter options_] [_OPTION_...] [_KEY_=_A_ _KEY_=_B_]

For each job name, shows how memory, CPU time and wall time changed from the
runs A to the runs B, and whether that is more than their scatter can explain.
_KEY_ is as for *report --by*. Runs that failed or were not seen whole are left
out, and one that was killed for memory or time counts as its limit. A name
needs a run on each side and four in all; five on each side are better.

*--split* _WHEN_
	In place of the operands: A is the runs started before then, and B the rest.

*--fail-over* _PERCENT_
	Exit with 3 if a verdict is _killed_, or _higher_ by more than this. Exit
	with 1 if no name has enough runs to tell.

*--format* table|csv|json
	See *OUTPUT*.

## digest

*jobmon digest* [_filter options_] [_OPTION_...]

Writes each user a short text: what failed and why, what was wasted, and the
lines to change. It sends nothing. The filters choose the finished jobs that it
tells of, but its advice rests on all of that user's runs.

A text has the five families that mattered most, and a user with none gets no
text. A family matters if a run was killed for memory or time, if its failed
runs took ten minutes in all, or if its runs with an idle finding left 1
GPU-hour, 10 core-hours or 50 GiB-hours unused.

*--format* table|csv|json
	The default is the texts, one after another. CSV and JSON have a row for each,
	with _user_ and _text_.

## prune

*jobmon prune* [_OPTION_...] [_PATH_...]

Removes the job folders at or under each _PATH_, or else in the spool, whose
jobs are finished, old enough and fully loaded. It removes only jobmon's own
files. A folder that holds anything else stays, and so does one with nothing but
_max_rss_ and _cpu_time_.

*--older-than* _TIME_
	Only jobs that ended longer ago than this. Required.

*--rows*
	Remove such jobs from the database too, wherever their folders were. It takes
	no _PATH_. Run by root, it removes them from the *user_databases* too.

*--dry-run*
	List the folders and count the rows, but remove nothing.

*--quiet*
	Print no summary.

## doctor

*jobmon doctor* [_OPTION_...]

Shows what *start* would measure in this place and why, the GPUs and energy
meters, the settings, and whether the spool and the database can be used. Each
problem comes with its remedy. It changes nothing. Run it inside a job to see
what a job gets.

*--source* auto|cgroup|proc, *--cgroup* _PATH_, *--pid* _PID_, *--sysroot* _DIR_
	As for *start*.

*--strict*
	Exit with 1 if there is any problem, not only if nothing can be measured.

*--format* table|csv|json
	CSV has a key and a value for each fact. JSON is one object.

## config

*jobmon config* [_OPTION_...]

Prints the settings and sections in force, in the form of a config file.

*--verbose*
	Also say where each value came from.

*--format* table|csv|json
	Print a row for each setting, with its key, value and origin.

# OPTIONS

## Common options

*--config* _FILE_
	Read settings from _FILE_, not from the site's and the user's files.

*--help*, *-h*
	Show the command's options and an example.

## Monitor options

For *start*, *watch* and *run*.

*--dir* _DIR_
	The job folder. %j is the job id and %h the host. Default: a new folder in
	the spool.

*--name* _NAME_, *--job-id* _ID_
	In place of the scheduler's. Without either source, the name is that of the
	watched script or program, and the id is generated.

*--tag* _KEY_=_VALUE_
	Label the job. It may be repeated.

*--source* auto|cgroup|proc
	cgroup reads the cgroup even if it is shared, and proc never reads one's
	counters. For the default, auto, see *WHAT IS MEASURED*.

*--cgroup* _PATH_
	Watch exactly this cgroup, spelt as in _/proc/PID/cgroup_. Its removal is
	the job's normal end. An empty _PATH_ is wrong usage.

*--progress* _FILE_
	Also count it as a stall when _FILE_ stops changing, however busy the job
	is.

*--sysroot* _DIR_
	Measure from _DIR/proc_ and _DIR/sys_.

## Filter options

For *report*, *show*, *top*, *suggest*, *compare* and *digest*. They match
exactly. A job must pass every filter, but repeats of one are alternatives.

*--name* _NAME_, *--family* _NAME_, *--job-id* _ID_, *--host* _HOST_
	Only jobs with this value.

*--user* _USER_[,_USER_...], *--account* _NAME_[,_NAME_...], *--partition* _NAME_[,_NAME_...]
	Only jobs with one of these values.

*--qos* _NAME_[,_NAME_...], *--cluster* _NAME_[,_NAME_...], *--array-id* _ID_[,_ID_...]
	The same.

*--workflow* _NAME_
	Only jobs of this workflow, or of its runs such as _NAME_/run1.

*--state* running|succeeded|failed|oom|timeout|cancelled|ended|lost
	Only jobs in this state, or in one of a list. See *STATES*.

*--finding* _KIND_[,_KIND_...]
	Only jobs with one of these findings. See *FINDINGS*.

*--tag* _KEY_[=_VALUE_]
	Only jobs with this tag, or with this value of it. Repeats are alternatives
	even if their keys differ.

*--all-tags*
	A job must match *--tag* for every key. Values of one key stay alternatives.

*--since* _WHEN_, *--until* _WHEN_
	Only jobs started at or after then, or before then. A date includes its
	whole day.

*--during* _PERIOD_
	Only jobs that ran at any time in a local year, month (2026-11), ISO week
	(2026-W48) or date, or in _FROM_.._TO_. Each end is one of those or a _WHEN_,
	and may be left out. Sums of hours count only the share of each job that lies
	inside. With *--by* day, week or month, a job counts in each one in which it
	ran, with its hours there.

## List options

For *report* and *top*.

*--columns* _LIST_
	These columns, separated by commas. *all* is every column, and +_LIST_ adds
	to the default. A report of jobs also takes *day*, *week*, *month*, *stem*
	and *tag:*_NAME_.

*--sort* _LIST_
	Sort by these columns. -_COLUMN_ puts the highest first. Unknown comes last.

*--limit* _N_
	At most _N_ rows; 0 for all. Without *--sort*, *report* keeps the latest.

*--list-columns*
	Print each column's name, table header and meaning, and exit.

## Settings

Every command takes these. Each is also a key in *jobmon.conf*(5), which has the
details, and a variable: *--spool-dir* is *spool_dir* and *JOBMON_SPOOL_DIR*.
The flag beats the variable, which beats the files.

*--interval* _TIME_
	The time between polls. Default: 1s.

*--spool-dir* _DIR_, *--database* _FILE_
	See *FILES*. In _DIR_, %u is the user.

*--user-databases* _FILE_
	Where root's *load* keeps a database for each user. %u is the user.

*--stall-after* _TIME_
	No progress for this long is a stall. 0 turns that off. Default: 10m.

*--on-stall* _COMMAND_, *--on-stall-timeout* _TIME_
	A shell command to run at each stall, and how long it may take. Default:
	none, and 30s. See *STALLS*.

*--stall-command-lines* _BOOLEAN_
	Put command lines, which may hold secrets, in a stall's snapshot. Default:
	false.

*--summary*
	End a job's stderr with a summary; see *start*. *--summary=false* turns it
	off, which is the default.

*--gpu* auto|on|off
	Whether to measure GPUs. *auto*, the default, looks only where a variable
	gives the job a GPU, or it can open one. See *WHAT IS MEASURED*.

*--cgroup-root* _DIR_
	Stands for _/sys/fs/cgroup_. Default: from the mount table.

*--cgroup-parent* _CGROUP_
	A delegated cgroup under which *run* may create one for its command.

## Values

_TIME_
	250ms, 1.5s, 2m, 1h30m, 30d, 2w, or ISO 8601 such as PT10S. A bare number is
	seconds.

_SIZE_
	4096, 512K, 1.5G or 2GiB. A bare number is bytes. Every unit is a power of
	1024, GB too.

_WHEN_
	A local date or time (2026-03-01, 2026-03-01T08:00), an RFC 3339 time, or a
	_TIME_ before now (7d).

# WHAT IS MEASURED

Memory is anonymous plus shared memory: the part that the kernel cannot drop to
make room. Page cache is recorded apart, so reading a large file does not make a
job look large. Pages given back with MADV_FREE are left out, and reserved huge
pages count where the memory limit counts them. CPU time is user plus system
time.

With *--source auto*, *start* and *watch* decide once what the job is:

- In a batch job, it is the job's own cgroup with all below it, *srun* steps
  too.
- In a container, a *systemd-run* unit or any other cgroup that holds only this
  job's processes, it is that cgroup. CPU time counts from the first sample.
- Where the cgroup is shared, as in a login session, or there is none, it is
  the watched process and its descendants, read through _/proc_. That costs
  more, sees no OOM kills, and can miss spikes and short-lived orphans.

In a job that may have GPUs, the monitor starts a helper, *jobmon-gpu*, which
alone talks to their driver. A driver that hangs, crashes or prints costs only
the GPU figures, and _jobmon.log_ says why they are missing. The helper's memory
and CPU time are not counted as the job's. It is ended if the job comes near its
memory limit. A GPU total that would cover only some of the job's GPUs or time is
unknown.

Node energy is measured where a batch system has given the job every CPU of the
node, and a meter can be read: Cray's, RAPL, or a power meter in hwmon. It is
never estimated.

After three failed polls in a row, the monitor says why, keeps the last good
values and exits. The job goes on.

# STATES

*running*
	Its monitor is alive, or the scheduler says so.

*succeeded*
	Its exit status is 0.

*failed*
	It has another exit status.

*oom*
	The kernel killed one of its processes for lack of memory, and its exit
	status is not 0.

*timeout*
	The scheduler says so, in an import or in the job's stderr, or it reached a
	time limit that jobmon knew of and did not exit by itself.

*cancelled*
	The scheduler says so in one of those ways, or *run* was killed.

*ended*
	It is over, and its exit status is unknown. A status comes from the kernel,
	from *run*, from *stop --exit-status* or from an import.

*lost*
	Three polls failed, or the monitor has been silent for three minutes. A
	later *load* undoes this if the monitor speaks again.

# FINDINGS

A finding says what killed, slowed or wasted a job, with the figures and what to
do. *show*, *top*, *run* and the HTML report print them. A healthy job has none.
Where the evidence is indirect, a finding says "probably". Scripts can rely on
these kinds:

*oom*
	It ran out of memory. The finding names the limit: the job's own, a step's,
	or one above the job, which a larger request would not cure. Where they are
	known, it also gives the program that was killed, the time, the step and
	phase, and what held memory then.

*timeout*
	It reached its time limit.

*cancelled*
	It was cancelled, or died of SIGTERM, SIGINT, SIGHUP or SIGKILL.

*lost*
	Its state is *lost*.

*stalled*
	See *STALLS*. In *top*, a stall that is over is _stalled-earlier_.

*went-silent*
	It wrote output regularly, then nothing for ten minutes, and kept its CPUs
	busy. It probably hangs, as MPI ranks in a deadlock do.

*memory-growth*
	Its memory rose steadily up to the end. The finding gives the time left to
	the limit, and the program that grew.

*memory-pressure*
	It was near its limit or swapping, and waited for memory for a tenth of its
	run.

*cpu-throttled*
	A CPU quota held it back for a fifth of its run.

*bad-pinning*
	For a quarter of its run, its threads were pinned to a few CPUs and waited
	for each other, while it had more.

*oversubscribed*
	For a quarter of its run, it had three runnable threads or more for each CPU.

*unbalanced*
	One of its nodes, or of its like processes, had twice the work or memory of
	the others.

*io-wait*
	It waited for I/O for 40% of its run.

*idle-cpus*
	It used at most 35% of the CPUs that it asked for.

*idle-memory*
	It used at most a quarter of the memory that it asked for, and left 8 GiB.

*idle-time*
	It ran for at most a tenth of its time limit, and left two hours.

*idle-gpus*
	Some of its GPUs, or all, did no work.

*gpu-starved*
	Its CPUs were full, and its GPUs at most half busy.

*low-gpu-use*
	The GPUs that it used were at most a quarter busy. The finding says whether
	it would fit a MIG slice.

*gpu-memory-full*
	It filled 95% of a GPU's memory.

*gpu-throttled*
	Heat or the hardware slowed a GPU down for a tenth of its run.

*gpu-error*
	A GPU's driver reported an Xid error.

A job of scope _shared_ gets none of those after *stalled* but the last two.

# STALLS

A job has stalled when, for *stall_after*, it has done no I/O and used no more
than 1% of a CPU or a GPU. A GPU that is fully busy at idle power does no work,
and while all of the job's GPUs are like that, CPU time is no progress either. A
suspended job has not stalled. jobmon only reports a stall: it never signals,
stops or traces the job.

At each stall the monitor saves a snapshot of what every thread waits for, which
*show* prints. Then it runs *on_stall* with _/bin/sh_ in the job folder, and
adds the output to the snapshot. That command is skipped if the job holds over
80% of its memory limit, or is within 32 MiB of it. It gets the job's
environment and these variables:

*JOBMON_JOB_ID*, *JOBMON_JOB_NAME*, *JOBMON_JOB_HOST*
	The job's columns.

*JOBMON_JOB_PID*
	The watched process, usually the job script. Empty if there is none.

*JOBMON_JOB_DIR*, *JOBMON_SNAPSHOT*
	The paths of the job folder and of the snapshot.

*JOBMON_STALLED_MS*
	How long the stall has lasted.

# COLUMNS

The same names serve *--columns*, *--sort*, CSV and JSON. A name that ends in
*\_bytes* or *\_ms* has that unit. An efficiency or a share is a fraction: 1 is
all of it.

## Job columns

A row of *report*, and of the SQL view _jobs_, is one attempt of one job, or one
*run*.

; begin job columns: tools/column-reference writes them
*job_id*
	the scheduler's id (12\_3), else Cylc's CYCLE/NAME, else a generated one

*attempt*
	counts from 1

*step*
	tells each 'jobmon run' inside a job apart; null for a whole job

*name*
	the name of the job or task

*scheduler*
	the batch system, else the workflow engine

*cluster*
	the scheduler's cluster or server

*workflow*
	the workflow that the job belongs to

*cycle*
	Cylc's cycle point

*array_index*
	the job's place in its array

*user*
	who ran it

*host*
	where it ran; for several nodes, the first

*state*
	running, succeeded, failed, oom, timeout, cancelled, ended or lost

*exit_status*
	128 + N for death by signal N

*started*
	the moment from which CPU time counts

*wall_ms*
	elapsed time

*time_limit_ms*
	the wall time that it was granted

*cpus*
	granted: the scheduler's figure, else the quota, the cpuset or the affinity

*cpu_efficiency*
	CPU time over wall time and CPUs; 1 is all of it, and overuse is more

*max_rss_bytes*
	peak memory without page cache, spikes included; of several nodes, the
	highest

*kernel_peak_bytes*
	the kernel's high-water mark, cache too

*memory_limit_bytes*
	the memory that it was granted on one node

*memory_efficiency*
	peak memory over the limit

*stalled_ms*
	the sum of its spans without progress

*nodes*
	the nodes that it was granted

*nodes_seen*
	the nodes that the figures cover

*scope*
	job; shared (others' use too); partial (not all of it was seen)

*memory_source*
	cgroup-v1, cgroup-v2, proc, files (a bare folder), or a history such as
	sacct

*cpu_source*
	the same, for CPU time

*max_rss_sampled_bytes*
	the most memory that a poll saw

*cpu_time_ms*
	user plus system CPU time, summed over nodes

*max_cache_bytes*
	the most page cache

*max_swap_bytes*
	the most memory swapped out

*max_hugetlb_bytes*
	the most reserved huge pages (hugetlbfs)

*max_thp_bytes*
	the most memory in transparent huge pages

*max_tasks*
	the most processes and threads

*cpu_user_ms*
	CPU time in the job's own code

*cpu_system_ms*
	CPU time in the kernel

*throttled_ms*
	time held back by a CPU quota, summed over CPUs

*io_read_bytes*
	read from block devices, not from network file systems

*io_write_bytes*
	written to block devices, not to network file systems

*cpu_pressure_ms*
	time some task waited for a CPU (cgroup v2)

*memory_pressure_ms*
	time some task waited for memory (cgroup v2)

*io_pressure_ms*
	time some task waited for I/O (cgroup v2)

*major_faults*
	page faults that needed I/O

*oom_kills*
	processes killed for lack of memory

*account*
	the account or project that it was charged to

*partition*
	the partition or queue that it ran in

*qos*
	its quality of service

*submitted*
	when it joined the queue

*queue_wait_ms*
	from its submission to its start, by the scheduler's clock

*time_efficiency*
	wall time over its limit

*array_id*
	the id of its array: 120 for 120\_3

*ntasks*
	the scheduler's tasks, such as MPI ranks

*unsampled_ms*
	time in which a monitor missed its polls, summed over nodes

*gpus*
	the GPUs or MIG slices that it was granted, on all nodes

*gpu_model*
	the driver's name for its GPUs, else the scheduler's

*gpu_efficiency*
	mean utilisation over wall time and GPUs; 1 is all of it

*max_gpu_memory_bytes*
	peak memory on the fullest GPU

*gpu_memory_limit_bytes*
	the memory that the fullest GPU has

*gpu_energy_j*
	joules by the GPUs' own meters, if it had them to itself

*node_energy_j*
	joules by the nodes' meters, if it had whole nodes or the scheduler says so

*gpu_busy_ms*
	time in which a GPU ran its work, summed over GPUs

*family*
	what ran: an engine's process, rule or task, else a family section, else the
	name
; end job columns

## Part columns

A row of *report --parts* is something inside a job that has figures of its own:
a node, a program, a phase or a step.

With *--by name*, a row has _name_; _runs_, the jobs that had such a part; the
sums of _wall_ms_, _cpu_time_ms_ (also as _cpu_hours_), _oom_kills_ and
_probable_oom_kills_; the highest _max_rss_bytes_; _cpu_share_, its share of the
CPU time of all the jobs that have parts of this kind; _shared_runs_, whose
figures are left out; and _partial_runs_, which may have used more. For a GPU it
has the sums of _gpu_busy_ms_, _gpu_throttled_ms_ and _gpu_errors_, and the
highest _max_gpu_memory_bytes_.

; begin part columns: tools/column-reference writes them
*job_id*
	the id of its job

*job_name*
	the name of its job

*kind*
	what sort of part it is

*name*
	its name; of a node, the host

*host*
	where it ran

*scope*
	job, shared or partial, as for a job

*started_offset_ms*
	when it began, from the job's start

*wall_ms*
	elapsed time

*cpu_time_ms*
	user plus system CPU time

*max_rss_bytes*
	peak memory without page cache

*cpus*
	of a node: the CPUs that the job was granted there

*cpu_efficiency*
	of a node: CPU time over its CPUs and the job's wall time

*memory_limit_bytes*
	of a node: the memory that the job was granted there

*oom_kills*
	processes killed for lack of memory

*processes*
	of a program: the most processes at once

*rss_at_peak_bytes*
	of a program: what it held when the job's memory on its host peaked

*rss_at_oom_bytes*
	of a program: what it held when last seen before the first OOM kill on its
	host

*probable_oom_kills*
	of a program: OOM kills that were not seen, but came as its largest process
	vanished

*nodes*
	of an imported step: the nodes that it ran on

*max_task_rss_bytes*
	of an imported step: sacct's MaxRSS, which is the peak of its largest task

*busiest_cpu_ms*
	of the program whose like processes differ most in work: the busiest one's
	CPU time

*typical_cpu_ms*
	beside that, the others' mean CPU time

*largest_rss_bytes*
	of the program whose like processes differ most in memory: the largest one's

*typical_rss_bytes*
	beside that, the others' mean memory

*gpu_model*
	of a GPU: the driver's name for it

*gpu_efficiency*
	of a GPU: its mean utilisation; 1 is all of it

*max_gpu_memory_bytes*
	of a GPU: the job's peak memory on it

*gpu_memory_limit_bytes*
	of a GPU: the memory that it has

*gpu_energy_j*
	of a GPU: joules by its own meter

*gpu_busy_ms*
	of a GPU: time in which it ran the job's work

*gpu_power_limit_w*
	of a GPU: the most watts that it may draw

*gpu_capped_ms*
	of a GPU: time at its power limit, which is usual under full load

*gpu_throttled_ms*
	of a GPU: time slowed down by heat or by a signal from the hardware

*gpu_hot_ms*
	of a GPU: the throttled time that was due to heat

*gpu_spinning_ms*
	of a GPU: time at full utilisation and idle power

*gpu_errors*
	of a GPU: the Xid errors that its driver reported

*gpu_xid*
	of a GPU: the number of one of those errors

*gpu_is_shared*
	of a GPU: 1 if other jobs used it too

*gpu_is_slice*
	of a GPU: 1 if it is a MIG slice
; end part columns

## Group columns

A row of *report --by* has its keys and these. Runs of scope _shared_ or
_partial_ do not count towards efficiencies and unused hours.

*runs*
	Its rows. A step is left out if its whole job is there, except with *--by
	step*.

*failures*, *oom_kills*
	Runs in state *failed*, *oom* or *timeout*, and processes killed for lack of
	memory.

*max_rss_bytes_p50*, *max_rss_bytes_p95*, *max_rss_bytes_max*
	The median, 95th percentile and highest of peak memory, by nearest rank over
	the known values.

*cpu_time_ms_p50*, *cpu_time_ms_p95*, *cpu_time_ms_max*
	The same for CPU time.

*wall_ms_p50*, *wall_ms_p95*, *wall_ms_max*
	The same for wall time.

*cpu_efficiency*, *memory_efficiency*
	Used over granted, weighted by time.

*core_hours*, *unused_core_hours*
	CPUs asked for times hours, and the part that was not used.

*gib_hours*, *unused_gib_hours*
	GiB asked for times hours, and the part above each run's peak.

*memory_basis*
	_jobmon_, or a history such as _sacct_, if every memory figure is from there.
	Else _mixed_.

*shared_runs*, *partial_runs*
	Runs with that scope.

*last_started*
	The start of the latest run.

*gpu_efficiency*, *gpu_hours*, *unused_gpu_hours*
	GPU time used over granted, GPUs granted times hours, and the part that was
	measured to be idle.

*unmeasured_gpu_runs*
	Runs with GPUs whose use is unknown. They count only in *gpu_hours*.

*max_gpu_memory_bytes*, *gpu_energy_j*
	The highest peak on one GPU, and the GPUs' joules if every run's are known.

*unmeasured_cpu_runs*, *unmeasured_memory_runs*
	Runs whose request is known, but whose use of it is unknown or partial. They
	count only in *core_hours* and *gib_hours*.

## Top columns

*job_id*, *attempt*, *step*, *name*, *cluster*, *workflow*, *user*, *host*, *scope*
	As for a job.

*started*, *wall_ms*, *time_limit_ms*, *stalled_ms*, *cpus*, *cpu_time_ms*
	The same, for this node.

*max_rss_bytes*, *memory_limit_bytes*, *oom_kills*
	The same.

*rss_bytes*, *memory_share*
	Memory at the latest poll, and that over the limit.

*cpu_rate*
	The CPUs in use at the latest poll.

*findings*
	Their kinds, the gravest first, separated by commas.

*gpus*, *gpu_model*, *gpu_efficiency*, *gpu_busy_ms*, *gpu_energy_j*, *node_energy_j*
	As for a job, on this node.

*max_gpu_memory_bytes*, *gpu_memory_limit_bytes*
	The same.

*account*, *partition*, *qos*, *array_id*
	As for a job.

*gpu_rate*, *gpu_memory_bytes*, *gpu_power_w*
	At the end of the series: the GPUs in use, the memory of the fullest, and
	their watts.

## Series columns

A row of *show --format csv* is one point in time.

*offset_ms*, *cpu_rate*
	The time since the job's start, and the CPUs in use since the point before.

*rss_bytes*, *cache_bytes*, *swap_bytes*, *hugetlb_bytes*, *thp_bytes*, *tasks*
	The peak since the point before.

*cpu_time_ms*, *cpu_user_ms*, *cpu_system_ms*, *throttled_ms*
	Totals since the start.

*cpu_pressure_ms*, *memory_pressure_ms*, *io_pressure_ms*
	The same.

*io_read_bytes*, *io_write_bytes*, *major_faults*, *oom_kills*, *unsampled_ms*
	The same.

*gpu_memory_bytes*
	The peak on the fullest GPU since the point before.

*gpu_energy_j*, *node_energy_j*, *gpu_busy_ms*
	Totals since the start.

## Suggestion columns

*name*, *runs*
	The family or the value of *--by*, and its runs that finished or were killed
	for memory or time.

*memory_bytes*, *cpus*, *wall_ms*, *nodes*
	The advice: memory for each node, CPUs for all together, and time, on this
	many nodes.

*fitted*
	The share of past runs that would have fitted the advice made from the
	submissions before theirs. Null if there is only one submission.

*asked_memory_bytes*, *asked_cpus*
	What the latest run on that many nodes asked for.

*saved_gib_hours*, *saved_core_hours*
	What past runs would have saved with the advice. Negative if it is more.

*memory_source*
	_jobmon_, or the history that the advice on memory rests on.

*note*
	Why the advice is what it is.

*gpus*, *gpu_memory_bytes*
	The advice for a job with GPUs: how many on all nodes together, and the
	memory that each must have.

*asked_gpus*, *saved_gpu_hours*
	What the latest run had, and what past runs would have saved.

*first_memory_bytes*
	With *--retries*, the memory to ask for first.

*user*, *kills*
	Whose runs they are, and how many were killed for memory or time.

## Comparison columns

*name*, *metric*
	The job name, and _max_rss_bytes_, _cpu_time_ms_, _wall_ms_,
	_max_gpu_memory_bytes_ or _gpu_busy_ms_.

*runs_a*, *runs_b*, *a*, *b*
	Each side's runs that count, and their geometric mean in the metric's unit.

*change*, *scatter*
	From A to B, where 0.2 is a fifth more; and the standard deviation of single
	runs, as a share.

*p_value*
	The chance of such a change between like runs, before allowing for the
	number of rows.

*verdict*
	_higher_, _lower_, _same_, or _killed_ if runs of B were killed for want of
	this and none of A. Or why there is none: _too-few-runs_, _sources-differ_,
	_only-a_ or _only-b_.

*memory_source*
	As for a suggestion.

# OUTPUT

An unknown value is never 0. It is - in a table, empty in CSV, and null in JSON
and SQL.

table
	The default, for people. It has local times, and leaves out default columns
	that do not fit.

csv
	UTF-8 with a header, the same in every locale. Times are RFC 3339 in UTC.
	Text that a spreadsheet would run as a formula gets an apostrophe in front.

json
	One array of objects, with the same values. *show* and *doctor* print one
	object.

prometheus
	For the textfile collector of node_exporter: a jobmon_job\_\* metric for each
	of *top*'s figures, in bytes and seconds, each with a line of help. From
	*report --by*, the totals of finished jobs, with the keys as labels.

Any SQLite client can read the database. The views _jobs_ and _job_parts_ and
the table _job_tags_, which join on _row_id_, are stable; the rest is not.

# THE JOB FOLDER

A job folder is private to its user. Two of its files are for any program to
read, and hold digits and a newline:

*max_rss*
	The job's peak memory, in bytes.

*cpu_time*
	Its CPU time, in milliseconds.

Each appears whole at the first sample, and is then overwritten in place. It is
never empty and never falls, but repeat a read that lacks the newline. An
unknown value has no file. *load* also takes a folder with nothing but these
two, and names the job after the folder.

The rest are jobmon's own. For what they hold, use *show --format json*:

*jobmon.record*, *jobmon.series*, *jobmon.outcome*
	The job's identity and totals, its use over time, and its exit status.

*jobmon.parts*
	Parts other than the monitor's own node, if there are any.

*jobmon.snapshot*
	The latest stall's snapshot, as text.

*jobmon.log*
	The monitor's messages, if it had any.

*jobmon.summary*
	With *--summary*: empty until the summary has been printed.

*jobmon.attempt-*_N_
	An earlier attempt that used the same folder.

A second monitor on a live folder warns and leaves.

# EXIT STATUS

*0*
	Success. So that monitoring never fails a job, *start*, *mark* and *stop*
	also exit with 0 after any failure but wrong usage, unless they have
	*--strict*.

*1*
	Failure. For *load*, that includes input that it skipped.

*2*
	Wrong usage.

*3*
	*compare --fail-over* found a regression.

Once its command has started, *run* exits with that command's status, or dies of
the same signal. It exits with 127 if the command is not found, and with 126 if
it cannot be executed.

# ENVIRONMENT

*JOBMON_INTERVAL*, *JOBMON_SPOOL_DIR*, *JOBMON_DATABASE*, *JOBMON_USER_DATABASES*
	Settings. See *jobmon.conf*(5).

*JOBMON_STALL_AFTER*, *JOBMON_STALL_COMMAND_LINES*, *JOBMON_SUMMARY*
	The same.

*JOBMON_ON_STALL*, *JOBMON_ON_STALL_TIMEOUT*, *JOBMON_GPU*
	The same.

*JOBMON_CGROUP_ROOT*, *JOBMON_CGROUP_PARENT*
	The same.

*JOBMON_CONFIG*
	Stands for *--config*.

*XDG_CONFIG_HOME*, *XDG_STATE_HOME*
	See *FILES*. They default to _~/.config_ and _~/.local/state_.

*COLUMNS*, *NO_COLOR*
	The width of tables, and no colours on a terminal.

*LC_ALL*, *LC_CTYPE*, *LANG*
	Outside a UTF-8 locale, tables and charts are ASCII.

*TZ*
	The zone of local times.

*NXF_WORKFLOW_NAME*, *NXF_WORKFLOW_RUN*, *NXF_TASK_ATTEMPT*, *NXF_TASK_PID*, *NXF_TASK_FOLDER*
	Nextflow does not set these. The recipe in jobmon's manual does, to give the
	workflow, its run, and the task's attempt, wrapper process and folder.

*SNAKEMAKE_WORKFLOW*, *SNAKEMAKE_RULE*
	A Snakemake workflow's name, and the rule's. The file _jobmon.smk_ sets them
	for each job, with other variables of the same prefix for its attempt,
	request and wildcards. Set the first yourself to name the workflow.

The scheduler's own variables give a job its id, its name and what it was
granted.

# FILES

_$XDG_STATE_HOME/jobmon/spool_
	The default spool.

_$XDG_STATE_HOME/jobmon/jobmon.db_
	The default database. Whoever can read it sees every job's name, tags and
	snapshot. On NFS or Lustre it needs working POSIX locks.

_$XDG_CONFIG_HOME/jobmon/jobmon.conf_, _/etc/jobmon.conf_
	The user's settings, and the site's. Outside a package, the site's file is
	_PREFIX/etc/jobmon.conf_.

_PREFIX/libexec/jobmon/jobmon-monitor_
	The program that polls.

_PREFIX/libexec/jobmon/jobmon-gpu_
	The program that reads GPUs.

_PREFIX/share/jobmon/_
	Files for monitoring every job at a site.

# LIMITS

- Network traffic and nodes without a monitor are not measured.
- A job folder stays under 256 KiB for each attempt. The series of a long job
  is thinned, which keeps its peaks and totals.
- A name has 1,023 bytes, and other texts 255. A job has 64 tags, of 4,096 bytes
  in all.
- *load* looks 32 folders deep, and joins 16,384 folders into one job.
- A command takes 256 filters, 4 keys for *--by* and 8 for *--sort*.
- An HTML report has the latest 100,000 jobs and 1,000 series at most, and stays
  under 18 MB.
- Users can alter their own job folders, so do not bill from them.

# EXAMPLES

Record whether a script succeeded. The trap must not report 0, since a shell
that is cancelled runs it with that status:

```
set -e
jobmon start
trap 's=$?; [ $s = 0 ] || jobmon stop --exit-status $s' EXIT
./model
jobmon stop --exit-status 0
```

Measure one command:

```
jobmon run -- make -j8
```

Find last week's OOM kills, and look at one:

```
jobmon report --since 7d --state oom
jobmon show 4711
```

See which jobs leave the most memory unused, and what one should ask for:

```
jobmon report --by name --sort -unused_gib_hours
jobmon suggest --name model --for slurm
```

Start from Slurm's history, before any job has run under jobmon:

```
sacct --parsable2 --duplicates -S now-30days -o ALL |
    jobmon load --from sacct -
```

Fail a CI job if the runs tagged with version 2 use over 10% more:

```
jobmon compare tag:version=1 tag:version=2 --fail-over 10%
```

Get a mail when a job hangs:

```
export JOBMON_ON_STALL='mail -s stalled me <"$JOBMON_SNAPSHOT"'
jobmon start --stall-after 30m
```

Watch a service from outside:

```
jobmon watch --pid 0 --cgroup /system.slice/backup.service
```

# SEE ALSO

*jobmon.conf*(5), *sacct*(1), *time*(1), *cgroups*(7)

The _docs_ folder of jobmon's source has recipes for each scheduler, and the
methods behind findings, advice and comparisons.
