# For RHEL, Rocky and Fedora. It has been built only on Debian, with `rpmbuild --nodeps`, so it
# calls Meson directly rather than through those systems' macros.

# RHEL 9 has no libcgroup. Without it, `jobmon run` cannot create cgroups.
%bcond_with libcgroup

Name:           jobmon
Version:        0.1.0
Release:        1%{?dist}
Summary:        Resource monitor for batch jobs
License:        MIT
Source0:        %{name}-%{version}.tar.xz

BuildRequires:  gcc
BuildRequires:  meson >= 0.58
BuildRequires:  pkgconfig(jansson)
BuildRequires:  pkgconfig(libconfuse)
BuildRequires:  pkgconfig(smartcols)
BuildRequires:  pkgconfig(sqlite3) >= 3.26
BuildRequires:  pkgconfig(zlib)
BuildRequires:  scdoc
%if %{with libcgroup}
BuildRequires:  pkgconfig(libcgroup)
%endif

%description
One line in a job script starts a small process that records the job's
memory and CPU use from its cgroup. jobmon loads the records into SQLite,
and reports what jobs used, why they failed and what to request next time.

%prep
%setup -q
cp src/render/html/vendor/uplot/LICENSE LICENSE.uplot

%build
CFLAGS="%{optflags}" LDFLAGS="%{?build_ldflags}" meson setup build \
    --buildtype=plain --wrap-mode=nodownload --prefix=%{_prefix} \
    --libexecdir=%{_libexecdir} --sysconfdir=%{_sysconfdir} --mandir=%{_mandir} \
    -Dman=enabled -Dtests=disabled \
    -Dlibcgroup=%{?with_libcgroup:enabled}%{!?with_libcgroup:disabled}
ninja -C build %{?_smp_mflags}

%install
DESTDIR=%{buildroot} meson install -C build --no-rebuild

%files
%license LICENSE LICENSE.uplot
%config(noreplace) %{_sysconfdir}/jobmon.conf
%{_bindir}/jobmon
%{_libexecdir}/jobmon/
%{_prefix}/lib/systemd/system/jobmon-*
%{_datadir}/bash-completion/completions/jobmon
%{_datadir}/jobmon/
%{_datadir}/zsh/site-functions/_jobmon
%{_mandir}/man*/jobmon*
