# SPDX-License-Identifier: MIT
# Turns 'readelf --debug-dump=info' into one line for each of upmu's struct members, enumerators
# and typedefs, and for each function or variable NAME that has a pointer called abi_NAME.

/^ *<[0-9]+><[0-9a-f]+>:/ {
	split($1, field, /[<>]+/)
	entry = field[3]
	open[field[2]] = entry
	tag[entry] = $NF
	gsub(/^\(DW_TAG_|\)$/, "", tag[entry])
	if ($NF != "0") {
		parent = open[field[2] - 1]
		child[parent, ++children[parent]] = entry
		order[++entries] = entry
	}
}

/^ *<[0-9a-f]+> +DW_AT_/ {
	key = $2
	gsub(/^DW_AT_|:$/, "", key)
	value = $0
	sub(/^.*: /, "", value)
	if (key == "type")
		gsub(/^<0x|>.*$/, "", value)
	at[entry, key] = value
}

function parameters(e,    i, c, list) {
	for (i = 1; i <= children[e]; i++) {
		c = child[e, i]
		list = list (i > 1 ? ", " : "") (tag[c] == "formal_parameter" ? type_of(c) : "...")
	}
	return "(" list ")"
}

function bounds(e,    i, c, list) {
	for (i = 1; i <= children[e]; i++) {
		c = child[e, i]
		list = list "[" (at[c, "upper_bound"] == "" ? "" : at[c, "upper_bound"] + 1) "]"
	}
	return list
}

# Types are written inside out, so "char const *" is a pointer to constant characters.
function type_of(e,    t, kind) {
	t = at[e, "type"]
	kind = tag[t]
	sub(/_type$/, "", kind)
	if (t == "")
		return "void"
	if (kind == "pointer")
		return type_of(t) " *"
	if (kind == "const" || kind == "volatile" || kind == "atomic")
		return type_of(t) " " kind
	if (kind == "restrict")
		return type_of(t)
	if (kind == "array")
		return type_of(t) bounds(t)
	if (kind == "subroutine")
		return type_of(t) " " parameters(t)
	if (kind == "structure")
		return "struct " at[t, "name"]
	if (kind == "enumeration")
		return "enum " at[t, "name"]
	return (kind == "union" ? "union " : "") at[t, "name"]
}

# Reserved members may be put to use, and the members of a nameless type count as its owner's.
function print_members(e, path, base,    i, c, t, name, offset) {
	for (i = 1; i <= children[e]; i++) {
		c = child[e, i]
		t = at[c, "type"]
		name = path (at[c, "name"] == "" ? "" : "." at[c, "name"])
		offset = base + at[c, "data_member_location"]
		if (tag[t] ~ /^(structure|union)_type$/ && at[t, "name"] == "")
			print_members(t, name, offset)
		else if (at[c, "bit_size"] != "")
			print "member", name, "at bit", base * 8 + at[c, "data_bit_offset"] ":", at[c, "bit_size"], "bits"
		else if (at[c, "name"] !~ /^reserved/)
			print "member", name, "at", offset ":", type_of(c)
	}
}

# A struct that starts with its own size may grow.
function print_struct(e, name) {
	if (at[child[e, 1], "name"] != "size")
		print "struct", name, "has", at[e, "byte_size"], "bytes"
	print_members(e, name, 0)
}

END {
	for (n = 1; n <= entries; n++) {
		e = order[n]
		name = at[e, "name"]
		if (tag[e] ~ /^(structure|union)_type$/ && name ~ /^upmu/ && children[e])
			print_struct(e, name)
		# The counts that end the protocol's lists grow with them.
		else if (tag[e] == "enumerator" && name ~ /^UPMU_/ && name !~ /_COUNT$/)
			print "constant", name, at[e, "const_value"]
		else if (tag[e] == "typedef" && name ~ /^upmu/)
			print "typedef", name ":", type_of(e)
		else if (tag[e] == "variable" && sub(/^abi_/, "", name))
			print "declaration", name ":", type_of(at[e, "type"])
	}
}
