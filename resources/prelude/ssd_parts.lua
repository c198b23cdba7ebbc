-- The structure of an SSD's tail: where its box codes and scores enter, and which nodes compare or clamp them. The
-- graph has no loops and no calls.

local host = ...
local lib = host.exports.lib

local SUPPRESSIONS = { "NonMaxSuppression", "NonMaxSuppressionV2", "NonMaxSuppressionV3", "NonMaxSuppressionV4",
  "NonMaxSuppressionV5", "CombinedNonMaxSuppression" }

function lib.suppressions(graph)
  return graph:nodes(table.unpack(SUPPRESSIONS))
end

local function is_suppression(node) return lib.contains(SUPPRESSIONS, node.op) end

-- Indices and masks choose among floats, and are not followed.
local function float_inputs(tensor)
  local node = tensor.node
  if node:is("reads_only_shape") then
    return {}
  end
  local inputs = node.op == "IdentityN" and { node:input(tensor.index) } or node:inputs()
  return lib.filter(inputs, function(input) return input.dtype == "float32" and input.depends_on_inputs end)
end

-- Goes upstream from the ends, to each tensor after all that take it. It returns the first true result of
-- visit(tensor, is_only_way), where `is_only_way` says that all paths to the ends lead through that tensor.
local function walk_upstream(ends, visit)
  local waiting, is_open, open_count, ready = {}, {}, 0, {}
  lib.search(ends, function(tensor, add)
    for _, input in ipairs(float_inputs(tensor)) do
      waiting[input] = (waiting[input] or 0) + 1
      add(input)
    end
  end)
  local function reach(tensor)
    open_count, is_open[tensor] = open_count + (is_open[tensor] and 0 or 1), true
    if (waiting[tensor] or 0) == 0 then
      ready[#ready + 1], waiting[tensor] = tensor, -1
    end
  end
  for _, tensor in ipairs(ends) do
    reach(tensor)
  end
  for _, tensor in ipairs(ready) do
    local found = visit(tensor, open_count == 1)
    if found then
      return found
    end
    open_count = open_count - 1
    for _, input in ipairs(float_inputs(tensor)) do
      waiting[input] = waiting[input] - 1
      reach(input)
    end
  end
end

local function is_layer(node)
  return node:is("convolution") or node:is("matrix_product") or node:is("fed")
end

local function find_codes(boxes)
  local has_exp = false
  local found = walk_upstream(boxes, function(tensor, is_only_way)
    local shape = tensor.shape or {}
    if has_exp and is_only_way and #shape > 1 and shape[#shape] == 4 then
      return tensor
    end
    has_exp = has_exp or tensor.node.op == "Exp"
    return is_layer(tensor.node)
  end)
  if found == true or not found then
    decline(has_exp and "its boxes are not decoded from one tensor with four codes for each anchor"
      or "its boxes are not decoded as an SSD's are: no size is an Exp of a code")
  end
  return found
end

local function is_probability(node) return node.op == "Sigmoid" or node.op == "Softmax" end

local function only_moves(node)
  return node.op == "IdentityN" or lib.any({ "identity", "pass_through", "rearrangement", "reshape", "slice", "split",
    "concat" }, function(family) return node:is(family) end)
end

-- The earliest tensor with a row of probabilities for each anchor.
local function find_scores(columns, anchor_count)
  local scores
  walk_upstream(columns, function(tensor, is_only_way)
    local shape = tensor.shape
    if is_only_way and lib.is_static(shape)
      and (lib.product(shape, 1, #shape - 1) == anchor_count or lib.product(shape) == anchor_count) then
      scores = tensor
    end
    return is_probability(tensor.node) or is_layer(tensor.node)
  end)
  local function is_other(tensor, visit)
    for _, input in ipairs(is_probability(tensor.node) and {} or tensor.node:inputs()) do
      if input.dtype == "float32" then
        visit(input)
      end
    end
    return not (is_probability(tensor.node) or only_moves(tensor.node))
  end
  if not scores or lib.search({ scores }, is_other) then
    decline("its scores are not a Sigmoid or a Softmax with a row for each anchor")
  end
  return scores
end

local function outputs_after(use)
  return use.node.op == "IdentityN" and { use.node:output(use.input) } or use.node:outputs()
end

-- The set of tensors that hold values of `start`, and the edges that take them.
local function follow(start)
  local holds, uses = {}, {}
  lib.search({ start }, function(tensor, visit)
    holds[tensor] = true
    for _, use in ipairs(tensor:uses()) do
      uses[#uses + 1] = use
      for _, output in ipairs(use.node:is("reads_only_shape") and {} or outputs_after(use)) do
        if output.dtype == "float32" and (output.index == use.input or not is_suppression(use.node)) then
          visit(output)
        end
      end
    end
  end)
  return holds, uses
end

local function outputs_downstream_of(graph, selections)
  local is_selected = {}
  lib.search(selections, function(tensor, visit)
    is_selected[tensor] = true
    for _, use in ipairs(tensor:uses()) do
      if is_layer(use.node) or is_suppression(use.node) then
        decline(("it has a second stage: %s (%s) follows a suppression"):format(use.node.name, use.node.op))
      end
      for _, output in ipairs(outputs_after(use)) do
        visit(output)
      end
    end
  end)
  return lib.filter(graph:outputs(), function(output) return is_selected[output] end)
end

local function find_limits(parts)
  for _, use in ipairs(select(2, follow(parts.scores))) do
    if use.node:is("comparison") then
      table.insert(parts.score_tests, { node = use.node, side = use.input, limit = use.node:input(1 - use.input) })
    elseif use.node.op == "Max" or use.node.op == "ArgMax" then
      decline(use.node.name .. " takes the best class of each box, where the layer suppresses within each class")
    end
  end
  local holds_box, box_uses = follow(parts.codes)
  for _, use in ipairs(box_uses) do
    local node = use.node
    local others = lib.filter(node:inputs(), function(input) return not holds_box[input] end)
    if node:is("comparison") and #others > 0 then
      table.insert(parts.box_tests, { node = node, limit = others[1] })
    elseif node.op == "Minimum" or node.op == "Maximum" or node.op == "ClipByValue" then
      for _, limit in ipairs(others) do
        table.insert(parts.clamps, { node = node, value = node:input(use.input), limit = limit })
      end
    end
  end
end

function host.detector_parts(graph)
  local parts = { graph = graph, suppressions = lib.suppressions(graph), score_tests = {}, box_tests = {}, clamps = {} }
  local boxes, columns, selections = {}, {}, {}
  for position, node in ipairs(parts.suppressions) do
    boxes[position], columns[position] = node:input(0), node:input(1)
    lib.append(selections, node:outputs())
  end
  parts.outputs = outputs_downstream_of(graph, selections)
  parts.codes = find_codes(boxes)
  parts.anchor_count = lib.product(lib.sizes(parts.codes, 1)) // 4
  parts.scores = find_scores(columns, parts.anchor_count)
  parts.column_count = lib.product(parts.scores.shape) // parts.anchor_count
  find_limits(parts)
  return parts
end
