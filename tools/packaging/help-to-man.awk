# Turns what --help prints into a man page. `words` call the command, `listed_as` stands in for
# a summary where the help has none, and `version` is for the footer.

function roff(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    gsub(/`/, "\\(ga", text)
    gsub(/…/, "...", text)
    return "\\&" text
}

function dashed(text) {
    gsub(/ /, "-", text)
    return text
}

function add(name, lines) {
    body[name] = body[name] lines "\n"
}

# A row is a term, two spaces or more, and its meaning.
function add_row(term, meaning) {
    add(section, ".TP\n\\fB" roff(term) "\\fR\n" roff(meaning))
}

function print_section(name, before, after) {
    if (name in body)
        printf ".SH %s\n%s%s%s", name, before, body[name], after
}

sub(/^Usage: */, "") { section = "SYNOPSIS" }
/^$/ { if (section in body) section = ""; next }
/^(Commands|The kinds):$/ { section = "COMMANDS"; next }
/^[A-Za-z]+ Options:$/ { section = "OPTIONS"; next }
/^Example:$/ { section = "EXAMPLES"; next }

{ sub(/^ +/, "") }
section == "COMMANDS" && match($0, /  +/) {
    count = split(substr($0, 1, RSTART - 1), term, " ")
    add_row(dashed(words " " term[count]) "(1)", substr($0, RSTART + RLENGTH))
    next
}
section == "OPTIONS" && match($0, /  +/) {
    add_row(substr($0, 1, RSTART - 1), substr($0, RSTART + RLENGTH))
    next
}
section == "" && !summary && /^[A-Z]/ { summary = $0; next }
{ add(section ? section : "DESCRIPTION", roff($0)) }

END {
    printf ".TH %s 1 \"\" \"%s\" \"Throng Manual\"\n.nh\n.ad l\n", toupper(dashed(words)), version
    printf ".SH NAME\n%s \\- %s\n", dashed(words), roff(summary ? summary : listed_as)
    print_section("SYNOPSIS")
    print_section("DESCRIPTION")
    print_section("COMMANDS")
    print_section("OPTIONS")
    print_section("EXAMPLES", ".EX\n", ".EE\n")
    print ".SH SEE ALSO\n.BR throng (1),\n.BR throngd (1),"
    print "and the manual in\n.I share/doc/throng\nunder the same prefix."
}
