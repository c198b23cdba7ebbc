std = "lua54"
max_line_length = 120
globals = { "pass", "repair", "run" }
read_globals = { "attempt", "decline", "exactness" }
