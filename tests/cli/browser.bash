# SPDX-License-Identifier: MIT
# For bats tests that look at a page in a real browser: "load browser". CHROMIUM names the program.

browser() {
	local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
		--disable-background-networking --disable-component-update --disable-dev-shm-usage
		'--host-resolver-rules=MAP * ~NOTFOUND' "--user-data-dir=$BATS_TEST_TMPDIR/browser")

	if [ "$(id -u)" = 0 ]; then
		flags+=(--no-sandbox)
	fi
	timeout -s KILL 180 "${CHROMIUM:-chromium}" "${flags[@]}" "$@" \
		2>>"$BATS_TEST_TMPDIR/browser.log"
}

# browser_eval PAGE SCRIPT: runs the body of a JavaScript function once the page has loaded, and
# prints what it returns as JSON. The page is in a frame, as written, so its own content security
# policy holds; "document" and "window" are the page's.
browser_eval() {
	local probe=$BATS_TEST_TMPDIR/probe.html result

	cat >"$probe" <<-EOF
		<!doctype html><meta charset="utf-8"><pre id="result"></pre>
		<script>
		async function probe(window, document) {
		$2
		}
		async function loaded(frame) {
		const value = await probe(frame.contentWindow, frame.contentDocument)
		.catch(error => ({ error: String(error) }));
		document.getElementById('result').textContent = 'RESULT' +
		encodeURIComponent(JSON.stringify(value));
		}
		</script>
		<iframe width="1200" height="900" src="file://$(realpath "$1")" onload="loaded(this)"></iframe>
	EOF
	result=$(browser --allow-file-access-from-files --virtual-time-budget=5000 --dump-dom \
		"file://$probe" | sed -n 's/.*<pre id="result">RESULT\([^<]*\)<.*/\1/p')
	[ -n "$result" ] || return 1
	printf '%b\n' "${result//%/\\x}"
}
