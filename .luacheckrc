std = "lua54"
max_line_length = 120
globals = { "pass", "repair", "run" }
read_globals = { "attempt", "decline", "exactness", "fault", "floats", "layer", "lib", "rewrite", "this" }
-- A global that starts with a capital is the constructor of an op.
ignore = { "113/%u[%w_]*" }
