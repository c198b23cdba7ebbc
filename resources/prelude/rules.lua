-- `rewrite` and `fault`. The host reads what they declare from host.rules, and chooses which to apply. While it has
-- one at work, that is host.rule.

local host = ...
local shared = host.shared
local lib = host.exports.lib

local RULE_KEYS = "exact condition loss automatic match where help "
local rewrite_keys = lib.set(RULE_KEYS .. "name dtypes becomes")
local fault_keys = lib.set(RULE_KEYS .. "group layer ops only beside cause fix repairs unsupported severity "
  .. "runtime_message")

rewrite_keys[1] = true
host.rules = {}

local function check_keys(names, declared, keys)
  if type(names) ~= "string" or type(declared) ~= "table" then
    host.fail('a rule reads rewrite "Op" { function(x) ... end }, or fault "name" { match = ..., cause = ... }')
  end
  for key in pairs(declared) do
    if not keys[key] then
      host.fail(("the rule for %s has no field %s"):format(names, tostring(key)))
    end
  end
end

local function add_rule(rule, declared)
  rule.declared = declared
  rule.line, rule.file = host.line()
  table.insert(host.rules, rule)
end

local function declare_fault(names, declared)
  check_keys(names, declared, fault_keys)
  local has_subject = type(declared.match) == "function" or type(declared.ops or declared.layer) == "string"
  if not has_subject or type(declared.cause) ~= "string" then
    host.fail("the fault " .. names .. " needs a function `match` or a text `ops` or `layer`, and a text `cause`")
  elseif (declared.only or declared.beside) and not declared.ops then
    host.fail(("the fault %s has `%s`, which goes with `ops`"):format(names, declared.only and "only" or "beside"))
  end
  for name in names:gmatch("%S+") do
    add_rule({ name = name, is_fault = true, ops = declared.ops and lib.set(declared.ops) }, declared)
  end
end

local function declare_rewrite(names, declared)
  check_keys(names, declared, rewrite_keys)
  if type(declared[1]) ~= "function" and not declared.becomes then
    host.fail("the rewrite of " .. names .. " needs a function, or an op that it `becomes`")
  elseif declared.match then
    local patterns = host.patterns_of(declared.match)
    for _, op in ipairs(host.root_ops(patterns, pass and pass.models == "ir")) do
      add_rule({ name = names, op = op, patterns = patterns }, declared)
    end
  else
    for op in names:gmatch("%S+") do
      add_rule({ name = declared.name or op, op = op }, declared)
    end
  end
end

function host.exports.fault(names)
  return function(declared) return declare_fault(names, declared) end
end

function host.exports.rewrite(names)
  return function(declared) return declare_rewrite(names, declared) end
end

-- Nil for a rule that goes by ops.
local function patterns_of(rule)
  if not rule.patterns and rule.declared.match and not rule.ops then
    rule.patterns = host.patterns_of(rule.declared.match)
  end
  return rule.patterns
end

local function is_for_op(rule, node)
  if rule.op then
    return rule.op:lower() == node.op:lower()
  elseif rule.ops then
    return rule.ops[node.op] or rule.ops["*"]
  elseif rule.declared.layer then
    return lib.layer_at(node, rule.declared.layer) ~= nil
  end
  local function is_its_op(op) return op == node.op or node.graph.is_ir and op:lower() == node.op:lower() end
  return lib.any(host.root_ops(patterns_of(rule), node.graph.is_ir), is_its_op)
end

-- Without a pattern, the variables are the node's inputs, or the one variable is the layer.
local function bindings_at(rule, node)
  if patterns_of(rule) then
    return host.bindings_at(rule.patterns, node)
  elseif rule.declared.layer then
    return { is_for_op(rule, node) and { lib.layer_at(node, rule.declared.layer) } or nil }
  end
  local bindings = {}
  if is_for_op(rule, node) then
    attempt(function() bindings[1] = node:inputs() end)
  end
  return bindings
end

local function variables_of(rule, binding)
  return table.unpack(binding, 1, rule.patterns and host.MOST_VARIABLES or #binding)
end

-- The first for which `where` holds.
function host.binding_at(rule, node)
  shared.this = node
  local where = rule.declared.where
  for _, binding in ipairs(bindings_at(rule, node)) do
    local holds = not where
    if where then
      attempt(function() holds = where(variables_of(rule, binding)) end)
    end
    if holds then
      return binding
    end
  end
end

local function candidates_for(rule, graph)
  if not rule.declared.layer then
    -- IR spells a type in several ways.
    return graph:nodes(table.unpack(graph.is_ir and {} or host.root_ops(patterns_of(rule))))
  end
  local nodes = {}
  for position, layer in ipairs(lib.layers(graph, rule.declared.layer)) do
    nodes[position] = layer.node
  end
  return nodes
end

function host.find_matches(rule, graph)
  local nodes = {}
  for _, node in ipairs(candidates_for(rule, graph)) do
    if is_for_op(rule, node) and host.binding_at(rule, node) then
      table.insert(nodes, node)
    end
  end
  return nodes
end

local function require_dtype(node, dtypes)
  local dtype = lib.base_dtype(node:input(0) or node:output(0))
  if not lib.contains(dtypes, dtype) then
    decline(("%s takes %s, and its replacement is right for %s only"):format(node.name, dtype or "an unknown dtype",
      dtypes.name or table.concat(dtypes, ", ")))
  end
end

-- `values` has the new tensor by the old one, for some outputs of the node. Where that is all, its name lives on.
local function replace_outputs(node, values)
  local in_order = {}
  for _, output in ipairs(node:outputs()) do
    in_order[#in_order + 1] = values[output]
  end
  if #in_order == #node:outputs() then
    return node:replace(table.unpack(in_order))
  elseif node.is_public then
    decline("the host knows the outputs of " .. node.name .. " by their names")
  end
  for _, output in ipairs(node:outputs()) do
    if values[output] then
      for _, control in ipairs(node:controls()) do
        values[output] = node:add("Identity", { values[output] })
        values[output].node:add_control(control)
      end
      output:replace_with(values[output])
    end
  end
  node.graph:sweep({ node })
end

local function replace_results(results, replacements)
  if #replacements ~= #results then
    host.fail(("the match has %d results, and %d were given for them"):format(#results, #replacements))
  end
  -- Until its turn comes, each replacement needs a consumer: an earlier one may sweep it, or take over its node.
  local graph, values, holders = results[1].node.graph, {}, {}
  for position, result in ipairs(results) do
    values[result], holders[position] = replacements[position], graph:add("held", "NoOp", { replacements[position] })
  end
  for position, result in ipairs(results) do
    graph:remove(holders[position])
    if result.node.exists and values[result] then
      local outputs = result.node:outputs()
      replace_outputs(result.node, values)
      for _, output in ipairs(outputs) do
        values[output] = nil
      end
    elseif replacements[position].node.exists then
      graph:sweep({ replacements[position] })
    end
  end
end

-- A rule that returns nothing has edited the graph by itself.
local function replace(node, results, ...)
  local replacements = { ... }
  if #replacements == 0 then
    return
  end
  for position, value in ipairs(replacements) do
    if type(value) ~= "userdata" then
      replacements[position] = host.exports.Constant(value, results and results[position] and results[position].dtype)
    end
  end
  if results and (#results > 1 or results[1].index > 0) then
    replace_results(results, replacements)
  else
    node:replace(table.unpack(replacements))
  end
end

function host.apply_rule(rule)
  local node, declared = shared.this, rule.declared
  local compute = declared.fix or declared[1]
  local binding
  if rule.is_fault or declared.match or declared.where then
    binding = (compute or declared.becomes) and host.binding_at(rule, node)
    if not binding then
      return
    end
  end
  if declared.dtypes then
    require_dtype(node, declared.dtypes)
  end
  if declared.becomes then
    return node:become(declared.becomes)
  end
  binding = binding or node:inputs()
  replace(node, binding.results, compute(variables_of(rule, binding)))
end

-- Calls the function and takes its edits back. Returns why it declined, or else nil and its result.
local function dry_run(work, ...)
  local has_ended, outcome
  attempt(function(...)
    has_ended, outcome = pcall(work, ...)
    decline("it was a dry run")
  end, ...)
  if has_ended then
    return nil, outcome
  end
  return type(outcome) == "table" and outcome.reason or error(outcome, 0)
end

local function has_any_op(graph, ops)
  for op in ops:gmatch("%S+") do
    if #graph:nodes(op) > 0 then
      return true
    end
  end
  return false
end

local function why_not(rule, node)
  local declared = rule.declared
  local reason = patterns_of(rule) and host.why_no_match(rule.patterns, node)
  if reason then
    return reason
  elseif declared.layer and not is_for_op(rule, node) then
    return ("no complete %s ends at %s"):format(declared.layer, node.name)
  elseif not is_for_op(rule, node) then
    return ("it is for %s, and not for %s"):format(rule.op or declared.ops, node.op)
  elseif not host.is_among(node, declared.only) then
    return ("it has only = %q, which leaves out %s"):format(declared.only, node.name)
  elseif declared.beside and not has_any_op(node.graph, declared.beside) then
    return ("it has beside = %q, and the graph has no such op"):format(declared.beside)
  elseif host.binding_at(rule, node) then
    return nil
  end
  local binding = bindings_at(rule, node)[1]
  if not binding then
    return node.name .. " has a missing input"
  end
  return dry_run(declared.where, variables_of(rule, binding)) or "its `where` is false"
end

-- A line on what each rule for the node's op does there. With no such rule, a few others say why they are not.
function host.explain(node)
  local MOST_OTHERS = 3
  local rules, others, seen = {}, {}, {}
  for _, rule in ipairs(host.rules) do
    host.rule = rule
    if is_for_op(rule, node) then
      table.insert(rules, rule)
    elseif not seen[rule.name] then
      seen[rule.name] = true
      table.insert(others, rule)
    end
  end
  if #rules == 0 and #others > MOST_OTHERS then
    return { "No rule is for " .. node.op .. "." }
  end
  local matching, rest = {}, {}
  for _, rule in ipairs(#rules > 0 and rules or others) do
    host.rule, shared.this = rule, node
    local reason = why_not(rule, node)
    if reason then
      table.insert(rest, ("%s does not match: %s."):format(rule.name, reason))
    else
      reason = dry_run(host.apply_rule, rule)
      table.insert(matching, rule.name .. (reason and " matches, but declines: " .. reason .. "." or " matches."))
    end
  end
  return lib.append(matching, rest)
end
