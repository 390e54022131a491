#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# upmu report: its views and forms, and files that are not what they should be.
# shellcheck disable=SC2154,SC2016,SC2046

load profile
load browser

# Recorded from the sorts example with -e page-faults. It must stay readable for ever.
V1=$SOURCES/version-1.profile

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	instrument gcc calls calls.c
	instrument gcc zones zones.c -L"$BUILD/lib" -lupmu-profile -Wl,-rpath,"$BUILD/lib" $(sanitizers)
	record -o small -- calls nested 100
	record -o large -- calls nested 301
	record -o deep -- calls recurse 3
	record -o names -- zones names 20000
}

field() {
	upmu report --csv "${@:2}" | tail -n +2 | cut -d, -f"$1" | xargs
}

@test "a version 1 file reads as it did" {
	upmu report --csv "$V1" | diff - "$SOURCES/version-1.csv"
	[[ $(head -1 "$SOURCES/version-1.csv") == function,percent,self_ns,total_ns,calls,min_ns,max_ns,avg_ns,* ]]
}

@test "sorting, units, lines and the number of rows" {
	is 'quicksort smallest partition' field 1 --sort calls --top 3 "$V1"
	is 'main bubble_sort' field 1 --sort total -n 2 "$V1"
	is 'bubble_sort fill' field 1 --sort name -n 2 "$V1"
	is fill field 1 --sort page-faults -n 1 "$V1"
	is main field 1 --sort total_page-faults -n 1 "$V1"
	run -0 upmu report --unit us --lines "$V1"
	[[ $output =~ [0-9]\ us\ .*bubble_sort\ \ [a-z/]*sorts.c:[0-9]+ && $output != *' ms '* ]]
}

@test "callers and callees" {
	is 'quicksort,20072 main,1' field 1,5 --callers quicksort --sort calls "$V1"
	is 'smallest,14999' field 1,5 --callees 'sel*' "$V1"
	run -1 upmu report --callers nothing "$V1"
}

@test "several runs are averaged" {
	cd "$BATS_FILE_TMPDIR"
	is 201.5 calls leaf small large
	is 1.5 calls recurse small deep
	holds '.notes[0] | test("another command: calls recurse")' small deep
}

@test "no note is dropped, however many commands are averaged" {
	for count in $(seq 70); do
		record -o "run$count" -- calls nested "$count"
	done
	record -o skipped --skip leaf -- calls nested 1
	holds '([.notes[] | select(test("another command"))] | length == 69) and
		(.notes[-1] | test("--skip"))' run1 run[2-9] run?? skipped
}

@test "the callers of all functions are those of each, and add up to its calls" {
	upmu report --json "$V1" >flat.json
	upmu report --json --callers '*' "$V1" >all.json
	jq_true -n --slurpfile flat flat.json --slurpfile all all.json '
		($flat[0].functions | map({ (.function): .calls }) | add) ==
		($all[0].functions | map({ (.function): (.callers | map(.calls) | add) }) | add)'
	is "$(jq -c '.functions[] | select(.function == "quicksort")' all.json)" \
		eval 'upmu report --json --callers quicksort "$V1" | jq -c .functions[]'
	holds 'f("smallest").callees == []' --callees '*' "$V1"
}

@test "JSON takes no more memory than CSV" {
	record -- calls recurse 40000
	for form in csv json; do
		# Otherwise AddressSanitizer would hold on to what has been freed.
		ASAN_OPTIONS=${ASAN_OPTIONS-}:quarantine_size_mb=0 command time -f %M -o $form.peak \
			upmu report --tree --$form >$form
	done
	jq_true '.tree | length == 40001 and .[-1].depth == 40001' json
	(($(<json.peak) < 2 * $(<csv.peak)))
}

@test "a diff pairs functions by name" {
	cd "$BATS_FILE_TMPDIR"
	is leaf,101,302,201 field 1,8-10 --diff --sort calls -n 1 small large
	holds 'f("leaf").new == null and f("recurse").old == null and f("recurse").new.calls == 3' \
		--diff small deep
	run -0 upmu report --diff small large
	[[ $output =~ 101\ +302\ +\+201\ +leaf ]]
}

@test "a self time below the uncertainty is marked, and a long one is not" {
	holds '(f("bubble_sort").uncertain | not) and
		all(.functions[]; .uncertain == (.self_ns < .uncertainty_ns))' "$V1"
	holds 'f("quicksort").uncertain' "$V1"
	run -0 upmu report "$V1"
	[[ $output =~ ~[0-9][^$'\n']*quicksort && $output == *'~ marks'* ]]
}

@test "folded stacks add up to the run, at any depth" {
	total=$(upmu report --json "$V1" | jq .total_ns)
	for depth in 2 1000; do
		upmu report --folded --depth $depth "$V1" >folded
		is "$total" awk '{ sum += $NF } END { printf "%.0f", sum }' folded
	done
	grep -q '^main;selection_sort;smallest [0-9]*$' folded
}

@test "callgrind_annotate reads the callgrind form, and agrees" {
	upmu report --callgrind -o callgrind.out "$V1"
	for kind in no:self yes:total; do
		callgrind_annotate --auto=no --threshold=100 "--inclusive=${kind%:*}" callgrind.out \
			>annotated 2>errors
		[ ! -s errors ]
		for name in quicksort selection_sort; do
			holds "f(\"$name\").${kind#*:}_ns == $(awk "/:$name /"' {
				gsub(",", ""); print $1; exit }' annotated)" "$V1"
		done
	done
}

@test "names stay text in every form" {
	cp "$BATS_FILE_TMPDIR/names" upmu.profile
	[[ $(upmu report --csv) == *'"'\''=1+1,""quoted"";'* ]]
	[[ $(upmu report --tree) != *$'\033'* ]]
	is 4 eval 'upmu report --folded | wc -l'
	holds 'any(.functions[]; .function | startswith("</script>"))'
	upmu report --html -o page.html
	browser_eval page.html 'const texts = css => [...document.querySelectorAll(css)]
			.filter(e => e.textContent.startsWith("<" + "/script><img")).length;
		return [document.images.length, texts("td"), texts("#flame button"),
			document.title.startsWith("Profile")]' >result
	is '[0,1,1,true]' cat result
}

@test "in a browser, the table sorts and the flame graph zooms" {
	upmu report --html -o page.html "$V1"
	run -1 grep -E 'https?:|src=|href=' page.html
	browser_eval page.html 'const all = css => [...document.querySelectorAll(css)];
		const named = (css, name) => all(css).find(e => e.textContent == name);
		const first = () => all("tbody td")[0].textContent, seen = [first()];
		const full = () => named("#flame button", "selection_sort").offsetWidth ==
			document.getElementById("flame").offsetWidth;
		for (const name of ["calls", "function", "function"]) {
			named("th button", name).click();
			seen.push(first());
		}
		seen.push(full());
		named("#flame button", "selection_sort").click();
		seen.push(full(), !named("#flame button", "bubble_sort"));
		document.getElementById("reset").click();
		seen.push(full());
		named("td", "selection_sort").click();
		return [...seen, full()]' >result
	is '["bubble_sort","quicksort","bubble_sort","smallest",false,true,true,false,true]' cat result
}

@test "a truncated, corrupt or foreign file gets a message, under a memory cap" {
	refused() {
		run -1 --separate-stderr sh -c "$cap"' exec timeout 60 upmu report "$0"' "$1"
		[[ -z $output && $stderr == *"$2"* ]]
	}
	changed_at() {
		cp "$V1" bad
		printf '\177' | dd of=bad bs=1 seek="$1" conv=notrunc status=none
	}
	cap='ulimit -v 100000;'
	[ -z "$(sanitizers)" ] || cap=
	for size in 4 100 1000 -1; do
		head -c $size "$V1" >bad
		refused bad truncated
	done
	for place in 12 30 300 1500 $(($(stat -c %s "$V1") - 1)); do
		changed_at "$place"
		refused bad corrupt
	done
	changed_at 8
	refused bad 'newer upmu'
	changed_at 27
	refused bad truncated
	LC_ALL=C sed 's/$/\r/' "$V1" >bad # as a copy in text mode leaves it
	refused bad corrupt
	truncate -s 20G huge
	touch empty
	mkfifo pipe
	for file in huge empty "$BUILD/bin/upmu"; do
		refused "$file" 'not a upmu profile'
	done
	refused pipe 'not a regular file'
	refused . 'not a regular file'
	refused missing 'cannot read'
}

@test "options that make no sense are usage errors, and change nothing" {
	cp "$V1" upmu.profile
	for options in '--csv --json' '--tree --html' --diff '--sort colour' '--unit weeks' '--top 0' \
		'--threads upmu.profile upmu.profile' '-o upmu.profile'; do
		# shellcheck disable=SC2086
		run -2 upmu report $options
	done
	cmp "$V1" upmu.profile
}
