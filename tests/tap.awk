# SPDX-License-Identifier: MIT
# Reads a suite's TAP output and prints "PASSED FAILED SKIPPED PROBLEM". Takes the suite's exit
# status as -v status=N. A suite that crashed, hung or stopped short counts as one more failure.
/^1\.\.[0-9]+/ {
	planned += substr($1, 4)
	skipped_all = planned == 0 && toupper($0) ~ /# *SKIP/
}

/^(not )?ok [0-9]/ {
	seen++
	# cmocka 1.1.5 writes a skip as "not ok N # SKIP".
	if (toupper($0) ~ /^OK .*# *SKIP|^NOT OK [0-9]+ # SKIP/)
		skipped++
	else if ($1 == "ok")
		passed++
	else
		failed++
}

/^Bail out!/ {
	problem = "bailed out"
}

END {
	if (status == 124 || status == 137)
		problem = "timed out or was killed"
	else if (status != 0 && !failed)
		problem = "exit status " status
	else if (seen != planned)
		problem = "ran " (seen + 0) " tests, but planned " (planned + 0)
	else if (!seen && !skipped_all)
		problem = "ran no test"
	print passed + 0, failed + (problem != ""), skipped + (!seen && skipped_all), problem
}
