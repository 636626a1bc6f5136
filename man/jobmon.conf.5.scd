jobmon.conf(5)

# NAME

jobmon.conf - settings for jobmon

# SYNOPSIS

_SYSCONFDIR_/jobmon.conf++
$XDG_CONFIG_HOME/jobmon/jobmon.conf

# DESCRIPTION

*jobmon*(1) needs no settings. Each one has a key, a variable and a flag, such
as *stall_after*, *JOBMON_STALL_AFTER* and *--stall-after*. The first of these
sources that has a value wins:

. The flag.
. The variable, unless it is empty.
. The user's file, _$XDG_CONFIG_HOME/jobmon/jobmon.conf_. The folder defaults to
  _~/.config_.
. The site's file, _SYSCONFDIR/jobmon.conf_: _/etc_ for a package, and
  _PREFIX/etc_ for another installation.

*--config* _FILE_, or else *JOBMON_CONFIG*, takes the place of both files. That
file must exist; _/dev/null_ stands for none.

*jobmon config --verbose* prints the values in force and where each came from.
Its output is a valid config file.

# KEYS

*interval* = _TIME_
	The time between polls. Default: 1s.

*spool_dir* = _DIR_
	Where monitors put their job folders, and where *load*, *top* and *prune*
	look for them. %u is the user's name and %% a percent sign. Run by root,
	those commands look in every user's folder. Default:
	_$XDG_STATE_HOME/jobmon/spool_, and *XDG_STATE_HOME* defaults to
	_~/.local/state_.

*database* = _FILE_
	The SQLite database. Its own mode says who may read it. Default:
	_$XDG_STATE_HOME/jobmon/jobmon.db_.

*user_databases* = _FILE_
	For a site. After each *load*, and *prune --rows*, root also keeps a database
	for each user, with only that user's rows and readable by them alone. %u is
	the user's name. Only root may be able to change its folder, and the way to
	it. A user who cannot read *database* gets their own in its place. Default:
	none.

	The setting goes with the *database* that is named in the same file, or
	before it. A user's file, a variable or a flag that names another database
	turns it off.

*stall_after* = _TIME_
	A job that makes no progress for this long has stalled. Progress is I/O,
	on network file systems too, or more than 1% of a CPU. 0 or *off* turns the
	check off. Default: 10m.

*on_stall* = _COMMAND_
	A command for _/bin/sh_, run once at each stall, in the job's cgroup, while
	polling goes on. Its output joins the stall's snapshot. It gets
	*JOBMON_JOB_ID*, *JOBMON_JOB_NAME*, *JOBMON_JOB_HOST*, *JOBMON_JOB_DIR*,
	*JOBMON_JOB_PID* (the watched process), *JOBMON_SNAPSHOT* (a path) and
	*JOBMON_STALLED_MS* as variables. It is skipped near the memory limit.
	Default: none.

*on_stall_timeout* = _TIME_
	How long that command may take before it is killed. Default: 30s.

*stall_command_lines* = _BOOLEAN_
	Whether a stall's snapshot shows command lines, which can hold secrets.
	Default: false.

*gpu* = auto|on|off
	Whether to measure GPUs. *auto* looks only where a variable gives the job a
	GPU, or it can open one. A job in which jobmon looks has a second process,
	*jobmon-gpu*. Default: auto.

*summary* = _BOOLEAN_
	Whether a job that has *jobmon start* ends with a few lines on stderr that
	say what it used. *jobmon*(1) says when they can be printed. Its flag needs
	no value, and *--summary=false* turns it off. Default: false.

*cgroup_root* = _DIR_
	Stands for _/sys/fs/cgroup_: a v2 tree, or the folder that holds v1's
	hierarchies. Default: as _/proc/self/mountinfo_ says.

*cgroup_parent* = _CGROUP_
	A delegated cgroup, such as _/jobs_, under which *run* may create one for
	its command. It is ignored where that would take the command out of a
	scheduler's job. Default: none.

An empty value unsets *user_databases*, *on_stall*, *cgroup_root* or
*cgroup_parent*, so a user can undo the site's.

# SECTIONS

Sections have no variable and no flag. The user's file overrides the site's key
by key, and so does a later section with the same title in one file.

*family* _NAME_ { *names* = {_PATTERN_, ...} }
	Gives the family _NAME_ to jobs whose names match a shell pattern, such as
	"md-\*", so that *suggest* and *report --by family* take them together. The
	first section that matches counts. A task of Nextflow, Snakemake or Cylc keeps
	its engine's family. The section also applies to jobs that are already loaded,
	but not to the database's view *jobs*, which other programs read.

*finding* _KIND_ { ... }
	Tunes or silences a kind of finding, wherever findings are shown.
	*jobmon*(1) describes the kinds.

	*enabled* = _BOOLEAN_
		Default: true. A disabled finding still hides those that are only its
		symptoms.

	*threshold* = _NUMBER_
		The main figure that decides whether a job has the finding.

*oom*, *timeout*, *cancelled*, *lost* and *stalled* have no threshold. The other
kinds are:

*went-silent*: 1 to 604800, by default 600
	The least silence, in seconds.

*gpu-memory-full*: 0 to 1, by default 0.95
	The least share of a GPU's memory that a job filled.

*memory-growth*: 1 to 1048576, by default 16
	The least rise, in MiB.

*memory-pressure*: 0 to 1, by default 0.1
	The least share of its run that a job waited for memory.

*cpu-throttled*: 0 to 1000, by default 0.2
	The least ratio of throttled time, summed over CPUs, to wall time.

*bad-pinning*: 0 to 1, by default 0.25
	The least share of its run that a job was badly pinned.

*oversubscribed*: 2 to 1000, by default 3
	The least ratio of runnable threads to CPUs.

*unbalanced*: 1.1 to 1000, by default 2
	The least ratio between nodes, or between like processes.

*io-wait*: 0 to 1, by default 0.4
	The least share of its run that a job waited for I/O.

*gpu-throttled*: 0 to 1, by default 0.1
	The least share of a job's run that a GPU was slowed down.

*gpu-starved*: 0 to 1, by default 0.5
	The greatest utilisation of the GPUs that a job used.

*low-gpu-use*: 0 to 1, by default 0.25
	The greatest utilisation of the GPUs that a job used.

*idle-cpus*: 0 to 1, by default 0.35
	The greatest share of its CPUs that a job used.

*idle-memory*: 0 to 1, by default 0.25
	The greatest share of its memory limit that a job used.

*idle-time*: 0 to 1, by default 0.1
	The greatest share of its time limit that a job used.

*jobmon config* prints what sections have set after the other settings. With
*--format*, each is a row with a key such as _finding.idle-cpus.threshold_.

# VALUES

_TIME_
	A number with a unit: 250ms, 1.5s, 2m, 1h30m, 30d, 2w, or ISO 8601 such as
	PT10S. A bare number is seconds. The range is 1ms to 3650d.

_BOOLEAN_
	true, yes, on or 1; false, no, off or 0.

_NUMBER_
	Digits with an optional decimal point: 16, 0.5.

_DIR_, _FILE_
	A leading ~/ is the home folder. In a file, $NAME and ${NAME} are the
	variable's value, and an unset one is an error; single quotes turn both
	off. A relative path starts from the config file's folder, or for a flag or
	variable from the current directory.

_COMMAND_
	The rest of the line, untouched: #, $, quotes and backslashes are the
	shell's. One pair of quotes around the whole command is taken off.

# SYNTAX

Outside a section, a line is *key = value* or *key: value*. A key may be in any
case, and have dashes for underscores. Of two lines with one key the later wins.
A value ends with its line.

A comment starts with #, ; or //, on a line of its own or after a value and a
space. A /\* at the start of a line opens a comment that \*/ closes.

Quotes are optional:

"text"
	\\" is a quote and \\\\ a backslash. Any other backslash stays.

'text'
	Every character stands for itself.

$'text'
	The same, but with \\n, \\t and \\xNN, and a backslash before ' or \\.

A section is in the syntax of libconfuse: a name, a title, and *key = value*
pairs between braces, on one line or several. A word with a space, a \* or one
of #;,=+(){} needs quotes, which must close on the same line. Between double
quotes a backslash starts an escape, as in C. Variables are not expanded. A /\*
opens a comment at the start of any word.

A file may be UTF-8 or UTF-16, with or without a byte order mark, and end its
lines with LF, CRLF or CR. It must be a regular file of 1 MiB at most. A value
may have 8191 bytes, and a path 4095. A file may have 1000 sections, of 64 KiB
each.

# ERRORS

An unknown key, a bad value or a file that cannot be read is reported with the
file, the line and the cause. For *start*, *watch*, *stop* and *run* that is a
warning, and they go on with the other settings, so that a bad file never fails
a job. Any other command exits with status 1. A bad flag is wrong usage, with
status 2.

An unknown section or kind is skipped up to its closing brace. In a known one,
bad values and up to eight unknown keys leave the other keys in force, and wrong
syntax skips the section. Of a section that is never closed, only the first line
is skipped. So jobs on a host with an older jobmon can share a newer file.

# EXAMPLE

A site with one spool and one database:

```
spool_dir = /shared/jobmon/spool/%u
database = /shared/jobmon/jobmon.db
interval = 5s
stall_after = 30m
on_stall = df -h /scratch; cat /proc/pressure/io

finding idle-memory { enabled = false }
finding idle-cpus {
    threshold = 0.5
}
family md { names = {"md-*", "prod_*"} }
```

# SEE ALSO

*jobmon*(1)
