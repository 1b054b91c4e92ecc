"""What a dump has for its own client, and not for the server."""

import re

QUOTED = r"""'(?>(?:[^'\\]++|\\.)*)'|"(?>(?:[^"\\]++|\\.)*)"|`[^`]*+`"""
VERSION_COMMENT = rf"(?s){QUOTED}|(?:--\s|#)[^\n]*|/\*(?!!).*?(?:\*/|\Z)|/\*!\d*(?:\\-[^*]*)?((?:{QUOTED}|.)*?)(\*/|\Z)"
# The second group has psql's own commands. It also has much of a dump that nothing reads, as tokenizing is slow.
NOT_FOR_POSTGRESQL = (
    r"""(?ms)\b[eE]'(?>(?:[^'\\]++|\\.)*)'|'[^']*+'|"[^"]*+"|/\*.*?(?:\*/|\Z)|(?<![\w$])(\$\w*\$).*?(?:\1|\Z)"""
    r"|(^\\\w[^\n]*|--[^\n]*|(?<=\n\n)(?:GRANT |REVOKE |ALTER [^;\n]* OWNER TO )[^;\n]*;$)"
)
DELIMITER_BLOCK = r"(?ims)^delimiter +(\S+) *$(.*?)(?=^delimiter |\Z)"
ROUTINE = r"(?is)\bcreate\b(?:(?!\b(?:table|view|index)\b).){0,400}?\b((?:trigger|procedure|function|event)\s+[^\s(]+)"
DATABASE_HEADER = r"(?m)^-- Host: \S+ +Database: ([^`\n]+)$"
HAS_BODY = (
    r"create (?:or replace )?(?:(?:function|procedure) .* begin atomic|(?:temp\w* )?trigger (?!.* execute ).* begin)\b"
)


def as_the_server_gets_it(content: str, dialect: str) -> str:
    """Every line stays where it is."""
    if dialect == "mysql":
        content = re.sub(DELIMITER_BLOCK, _without_bodies, re.sub(DATABASE_HEADER, r"use `\1`;", content))
        return re.sub(VERSION_COMMENT, lambda found: f" {found[1]} " if found[2] else found[0], content)
    if dialect == "postgres":
        return re.sub(NOT_FOR_POSTGRESQL, lambda found: "" if found[2] else found[0], content)
    return content


def _without_bodies(block: re.Match[str]) -> str:
    def opening(statement: str) -> str:
        routine = re.search(ROUTINE, statement)
        return "\n" * statement.count("\n") + f"create {' '.join(routine[1].split())}" if routine else statement

    return block[2] if block[1] == ";" else ";".join(map(opening, block[2].split(block[1])))


def is_open(code: str) -> bool:
    """Whether a semicolon after this much of a statement is within the body of a routine, a trigger or a rule."""
    if re.match(r"create (or replace )?rule\b", code):
        return code.count("(") > code.count(")")
    return bool(re.match(HAS_BODY, code)) and not re.search(r"(;|atomic) ?end\Z", code)
