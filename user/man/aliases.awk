# SPDX-License-Identifier: MIT
# Prints ALIAS:PAGE for each name in these pages' NAME sections that has no page of its own.
BEGIN {
	for (i = 1; i < ARGC; i++)
		taken[page(ARGV[i])] = 1
}

function page(path) {
	gsub(/^.*\/|\.3$/, "", path)
	return path
}

/^\.SH/ {
	in_names = /NAME/
	next
}

in_names {
	if (sub(/(^| )\\-.*/, ""))
		in_names = 0
	count = split($0, names, /[, ]+/)
	for (i = 1; i <= count; i++)
		if (names[i] ~ /^[A-Za-z0-9_]+$/ && !taken[names[i]]++)
			print names[i] ":" page(FILENAME)
}
