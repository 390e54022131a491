#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
load helpers

setup_file() {
	export prefix=$BATS_FILE_TMPDIR/prefix
	make_here install PREFIX="$prefix"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

libraries() {
	find "$prefix/lib" -maxdepth 1 -name 'lib*.so' -printf '%f\n' | sed 's/^lib//; s/\.so$//'
}

exported() {
	nm -D --defined-only "$@" | awk '$2 == "T" && !/PRIVATE/ && sub(/@.*/, "", $3) && $3 ~ /^upmu/ { print $3 }'
}

# Writes a program that draws in every function of a library.
use_everything() {
	exported "$prefix/lib/lib$1.so" | awk '
		{ print "void " $1 "(void);"; list = list $1 "," }
		END { print "void (*all[])(void) = {" list "}; int main(void) { return !all[0]; }" }' >all.c
}

@test "each library links through pkg-config, shared and static" {
	[[ $(libraries | wc -l) -ge 4 ]]
	for library in $(libraries); do
		use_everything "$library"
		build_against "$prefix/lib" "$library" cc all.c -o shared
		./shared
		build_against "$prefix/lib" "--static $library" cc -static all.c -o static
		./static
	done
}

@test "the static libraries define only names of their own" {
	run -0 nm -g --defined-only "$prefix"/lib/*.a
	run -1 grep -vE '^$|:$| (main$|upmu_|__cyg_profile_func_|__wrap_|DW\.ref)' <<<"$output"
}

@test "each command and each function has a manual page" {
	missing=
	for page in man1/upmu.1 man5/upmu.conf.5 $(tool_commands | sed 's|.*|man1/upmu-&.1|') \
		$(exported "$prefix"/lib/*.so | sed 's|.*|man3/&.3|'); do
		[[ -s $prefix/share/man/$page ]] || missing+=" $page"
	done
	echo "missing:$missing"
	[[ -z $missing ]]
}

@test "upmu(1) names each command, and a command's page each of its options" {
	for command in $(tool_commands); do
		grep -qF "upmu\\-$command " "$prefix/share/man/man1/upmu.1" || fail "upmu(1) lacks $command"
		page=$(sed 's/\\-/-/g; s/\\f.//g' "$prefix/share/man/man1/upmu-$command.1")
		for option in $(long_options "$command"); do
			[[ $option == --help || $page =~ ${option}[^a-z-] ]] ||
				fail "upmu-$command(1) lacks $option"
		done
	done
}

@test "DESTDIR holds everything, shows in no file, and uninstall leaves only other files" {
	stage="$PWD/a stage"
	mkdir -p "$stage/opt/x/bin" && touch "$stage/opt/x/bin/other"
	(umask 077 && make_here install DESTDIR="$stage" PREFIX=/opt/x)
	[[ $(ls "$stage") == opt && $(ls "$stage/opt") == x ]]
	[[ -z $(find "$stage" ! -perm -o+r) ]]
	run -1 grep -rlI "$stage" "$stage"
	grep -qx 'prefix=/opt/x' "$stage/opt/x/lib/pkgconfig/upmu.pc"
	grep -qx 'ExecStop="/opt/x/bin/upmu" disable' "$stage/opt/x/lib/systemd/system/upmu.service"
	cmp "$TOP/user/cli/completion.bash" "$stage/opt/x/share/bash-completion/completions/upmu"

	make_here uninstall DESTDIR="$stage" PREFIX=/opt/x
	[[ $(find "$stage" ! -type d -o -name '*upmu*') == "$stage/opt/x/bin/other" ]]
}

@test "a relative PREFIX is refused" {
	run -2 make_here install DESTDIR="$PWD/" PREFIX=here
	[[ $output == *"PREFIX is 'here'; give a path that starts with /"* && ! -e here ]]
	run -2 make_here install DESTDIR="$PWD/" LIBEXECDIR=here
	[[ $output == *"LIBEXECDIR is 'here'"* && ! -e here ]]
}

@test "make names the development package that is missing" {
	fake pkg-config "case \"\$*\" in *jansson*) exit 1 ;; esac; exec pkg-config \"\$@\""
	run -2 make -s -C "$TOP" B="$PWD/out" PKG_CONFIG="$PWD/bin/pkg-config"
	[[ ${lines[0]} == 'upmu: development packages are missing;'*': libjansson-dev' ]]
	run -2 make -s -C "$TOP" B="$PWD/out" CROSS_COMPILE=no-such-
	[[ ${lines[0]} == *"'no-such-gcc' is missing"* ]]
}

@test "make help names only targets that exist" {
	rules=$(make_here -pq help || true)
	targets=$(make_here help | sed -n 's/^make \([a-z-]\{1,\}\) .*/\1/p')
	[[ $targets == *install* ]]
	for target in $targets; do
		grep -q "^$target:" <<<"$rules" || fail "there is no target $target"
	done
}

@test "DKMS gets the module's source, under this release's number" {
	version=$(<"$TOP/VERSION")
	make_here dkms-install DESTDIR="$PWD"
	grep -qx "PACKAGE_VERSION=\"$version\"" "usr/src/upmu-$version/dkms.conf"
	diff -r -x build.mk "$TOP/kmod" "usr/src/upmu-$version/kmod"
	cmp "$TOP/Kbuild" "usr/src/upmu-$version/Kbuild"
	make_here dkms-uninstall DESTDIR="$PWD"
	[[ -z $(ls usr/src) ]]
}
