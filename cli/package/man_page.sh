#!/usr/bin/env bash
# Prints the man page of the rpcsim program that is its argument, from that program's own help.
# shellcheck disable=SC2016 # the backquotes are for sed
set -euo pipefail
program=$1

# Prose is filled. Usage, indented lines and examples keep their layout.
as_roff() {
    sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e "s/'/\\\\(aq/g" -e 's/`\([^`]*\)`/\\fB\1\\fR/g' |
        awk '
            /^$/ { if (in_item) print ".RE"; in_item = 0; print ".PP"; next }
            sub(/^Usage: /, "") { print "\\fB" $0 "\\fR"; next }
            sub(/^Example: /, "") { print ".PP\nExample:"; in_example = 1 }
            in_example { sub(/^ +/, ""); print ".IP \"\" 4\n\\&" $0; next }
            /^  [^ ]/ && match(substr($0, 3), /  +/) {
                if (!in_item) print ".RS 4"
                in_item = 1
                print ".TP\n\\fB" substr($0, 3, RSTART - 1) "\\fR"
                $0 = substr($0, RSTART + RLENGTH + 2)
            }
            { sub(/^ +/, ""); print "\\&" $0 }'
}

help=$("$program" --help)
cat <<END
.TH RPCSIM 1 "" "$("$program" --version)" "User Commands"
.nh
.ad l
.SH NAME
rpcsim \\- run Hadoop RPC clusters under faults, simulated or over TCP
.SH SYNOPSIS
$(grep '^Usage: ' <<<"$help" | as_roff)
.SH DESCRIPTION
$(sed '/^Usage: /,+1d' <<<"$help" | as_roff)
.SH COMMANDS
END
sed -n 's/^  \([a-z]\+\) .*/\1/p' <<<"$help" | while read -r command; do
    echo ".SS $command"
    "$program" "$command" --help | as_roff
done
cat <<'END'
.SH ENVIRONMENT
.TP
.B NO_COLOR
If it is not empty, a terminal gets no colour. A pipe never gets colour or progress.
.TP
.B RPCSIM_DIR
The served cluster that \fBrpcsim ctl\fR controls.
.SH FILES
These are under the prefix that rpcsim was installed in.
.TP
.I share/doc/rpcsim
The manual, which starts at README.md.
.TP
.I share/rpcsim
The shipped scenarios, and the JSON Schema of a scenario.
END
