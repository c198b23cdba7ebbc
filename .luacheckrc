std = "lua54"
max_line_length = 120
globals = { "pass", "repair", "run" }
read_globals = { "attempt", "decline", "exactness", "fault", "floats", "lib", "rewrite", "this" }
-- A global that starts with a capital is the constructor of an op.
ignore = { "113/%u%w*" }

-- The files of rules/ run as one script with rules.lua, and use its locals.
files["resources/targets/opencv/rules.lua"] = { ignore = { "211" } }
files["resources/targets/opencv/rules"] = {
  read_globals = {
    "aligned", "around", "as_result", "axis_of", "count", "equal", "form", "format_behind", "has_float_data", "ints",
    "is_alone_behind", "is_constant", "is_plain", "is_thin", "known", "layout", "marked", "pick", "producer", "range",
    "rank", "repeated", "result_sizes", "sizes_of", "spread", "transposes_by", "with", "TO_FIRST", "TO_LAST",
  },
}
