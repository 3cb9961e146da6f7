# Packages with every kind of dependency, file and text that an index holds.
Name: kinds
Epoch: 3
Version: 1.2~rc1
Release: 4.el9
Summary: Quotes " ' & <angles>, 中文
Summary(de): Übersetzt
License: MIT & BSD
URL: http://example.com/?a=1&b=2
Vendor: Vendor <v@example.com>
Packager: Packager
Group: System/Base
AutoReqProv: no
Provides: plain, exact = 2:1.0-1, unreleased = 5, cap(with)(parens), /usr/bin/claimed
Requires: lt < 1, le <= 1-2, eq = 0:1.0, ge >= 7:1.0-2.el9, gt > 1^git, bare
Requires: plain, exact = 2:1.0-1, unreleased >= 4, /usr/bin/kinds, /usr/share/kinds/a&b, /bin/other
Requires: libc.so.6()(64bit), libc.so.6(GLIBC_2.4)(64bit), libc.so.6(GLIBC_2.14)(64bit), libc.so.6(GLIBC_2.2.5)(64bit), libc.so.6(GLIBC_PRIVATE)(64bit)
Requires: (a >= 1 or (b and c)), (d if e else f), (g > 1 with g < 2)
Requires(pre): early, bare
Requires(post): early
Requires(preun): late
Requires(postun): late
Requires(pretrans): first
Requires(posttrans): last
Requires(verify): checker
Conflicts: foe < 2, (h unless i)
Obsoletes: former <= 1:0.9-9, gone
Recommends: nice >= 1, (j or k)
Suggests: maybe
Supplements: (l and m)
Enhances: host = 1

%description
Two lines,
	the second with a tab & an <angle>.

%package empty
Summary: No files
BuildArch: noarch
Requires: kinds = %{epoch}:%{version}-%{release}

%description empty

%install
mkdir -p %{buildroot}/{usr/bin,usr/sbin,usr/lib,etc/kinds,usr/share/kinds}
cd %{buildroot}
seq 20000 >usr/bin/kinds
touch usr/lib/sendmail etc/kinds/conf 'usr/share/kinds/a&b' 'usr/share/kinds/空 格'
ln -s ../bin/kinds usr/sbin/link

%post
true

%files
/usr/bin/kinds
/usr/sbin/link
/usr/lib/sendmail
%dir /etc/kinds
%config /etc/kinds/conf
%ghost /etc/kinds/state
%ghost /var/log/kinds.log
/usr/share/kinds

%files empty

%changelog
* Mon Jan 12 2026 A <a@example.com> - 12
- Two lines & more
  here
* Sun Jan 11 2026 A "quoted" - 11
- Third of a day
* Sun Jan 11 2026 A - 10
- Second of a day
* Sun Jan 11 2026 A - 9
- First of a day
* Thu Jan 08 2026 A - 8
- Eight
* Wed Jan 07 2026 A - 7
- Seven
* Tue Jan 06 2026 A - 6
- Six
* Mon Jan 05 2026 A - 5
- Five
* Sun Jan 04 2026 A - 4
- Four
* Sat Jan 03 2026 A - 3
- Three
* Fri Jan 02 2026 A - 2
- Not in the index
