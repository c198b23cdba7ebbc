-- What follows the heads of a detector: the decoding of its boxes, and their suppression.

local tensors = require "layers.parts.tensors"

local function corners(ty, tx, th, tw, anchor_y, anchor_x, anchor_height, anchor_width)
  local y, x = ty * anchor_height + anchor_y, tx * anchor_width + anchor_x
  local height, width = Product(0.5, Exp(th), anchor_height), Product(0.5, Exp(tw), anchor_width)
  return Pack({ y - height, x - width, y + height, x + width })
end

-- The Object Detection API has the four numbers of a box along the first axis while it decodes them.
local function has_boxes_last(node, whole, transpose)
  local axis = tensors.axes({ node:attr("axis") }, whole.rank)
  if axis and axis[1] == 0 and transpose and lib.equal(tensors.values(transpose:input(1)), { 1, 0 }) then
    return true, transpose
  end
  return axis and axis[1] == whole.rank - 1
end

layer "BoxDecoding" {
  family = "arithmetic",
  opens = true,
  describe = function(found)
    local count = tensors.size(found.inputs.x, -2)
    return { count >= 0 and tensors.counted(count, "anchor") or nil, title = "Box decoding" }
  end,
  match = corners,
  read = function(...)
    local scales, unpack = {}, nil
    for position = 1, 4 do
      local code = select(position, ...)
      local unscaled, factor = tensors.scaled(code)
      code, scales[position] = tensors.source(unscaled or code), unscaled and 1 / factor or 1
      unpack = unpack or code.node
      if unpack.op ~= "Unpack" or unpack:attr("num") ~= 4 or code ~= unpack:output(position - 1) then
        return nil
      end
    end
    local codes, boxes = unpack:input(0), this:output(0)
    local takes_boxes, before = has_boxes_last(unpack, codes, tensors.made_by(codes, "Transpose"))
    local gives_boxes, after = has_boxes_last(this, boxes, tensors.taken_by(boxes, "Transpose"))
    return takes_boxes and gives_boxes and {
      head = this, inputs = { x = before and before:input(0) or codes, anchors = { table.unpack({ ... }, 5, 8) } },
      outputs = { y = after and after:output(0) or boxes }, parameters = { scales = scales },
    }
  end,
}

local prepares = { "cast", "comparison", "forwarder", "gather", "rearrangement", "reshape", "select", "slice", "split",
  "tensor_array", "tensor_list" }

local function is_network(node)
  return node:is("convolution") or node:is("matrix_product") or node.op == "CropAndResize"
end

local function downstream(starts, stops)
  local is_met = {}
  local _, nodes = lib.search(starts, function(node, visit)
    is_met[node] = true
    for _, use in ipairs(stops and stops(node) and {} or node:uses()) do
      visit(use.node)
    end
  end)
  return nodes, is_met
end

-- Each has the suppression as its `head`, and the `starts` of the outermost loop around it, or itself.
local function suppressions_in(graph)
  local found = {}
  for _, node in ipairs(lib.suppressions(graph)) do
    local starts = { node }
    while starts[1]:loop() and starts[1]:loop().enters[1] ~= starts[1] do
      starts = starts[1]:loop().enters
    end
    found[#found + 1] = { head = node, op = node, starts = starts }
  end
  for _, node in ipairs(graph:nodes("While", "StatelessWhile")) do
    local body = graph:graph(node:attr("body").name)
    local op = #body:nodes_that_are("convolution", "matrix_product") == 0 and lib.suppressions(body)[1]
    found[#found + 1] = op and { head = node, op = op, starts = { node } } or nil
  end
  return found
end

-- Adds the ops that only choose and order the boxes for it.
local function add_preparations(nodes, is_inside)
  local uses_outside = {}
  local function is_data(use) return use.input end
  for _, node in ipairs(nodes) do
    for _, input in ipairs(node:inputs()) do
      local before = input.node
      uses_outside[before] = (uses_outside[before] or #lib.filter(before:uses(), is_data)) - 1
      if uses_outside[before] == 0 and not is_inside[before] and not before:is("exit")
        and not tensors.made_by(before:input(0) or input, "Pack")
        and lib.any(prepares, function(family) return before:is(family) end) then
        is_inside[before], nodes[#nodes + 1] = true, before
      end
    end
  end
end

-- All that follows the suppressions, up to the outputs or a second stage. Also returns those of later stages.
local function first_stage(suppressions)
  local starts, is_start = {}, {}
  for _, suppression in ipairs(suppressions) do
    for _, node in ipairs(suppression.starts) do
      starts[#starts + 1], is_start[node] = node, true
    end
  end
  local function ends_it(node)
    return is_network(node) or node:is("enter") and not is_start[node] and not node:loop()
  end
  local _, is_later = downstream(lib.filter(downstream(starts), ends_it))
  local own = lib.filter(suppressions, function(suppression) return not is_later[suppression.head] end)
  local nodes, is_inside = {}, {}
  starts = {}
  for _, suppression in ipairs(own) do
    lib.append(starts, suppression.starts)
  end
  for _, node in ipairs((downstream(starts, function(each) return is_later[each] end))) do
    nodes[#nodes + 1], is_inside[node] = not is_later[node] and node or nil, not is_later[node]
  end
  local last = #nodes
  while last > 1 and (nodes[last]:is("forwarder") or #nodes[last]:outputs() == 0 or nodes[last]:loop()) do
    last = last - 1
  end
  add_preparations(nodes, is_inside)
  return own[1] and {
    head = own[1].head, node = nodes[last], nodes = nodes, inputs = {}, outputs = { y = nodes[last]:output(0) },
    parameters = { op = own[1].op, count = #own }, doubt = "it is only drawn; lib.read_detector reads a detector",
  }, own[1] and lib.filter(suppressions, function(suppression) return is_later[suppression.head] end) or {}
end

layer "Suppression" {
  family = "other",
  opens = true,
  describe = function(found)
    local op, count = found.parameters.op, found.parameters.count
    local threshold = op:input(op.op == "CombinedNonMaxSuppression" and 4 or 3)
    local overlap = threshold and tensors.number(threshold) or op:attr("iou_threshold")
    local words = { title = "Non-max suppression" }
    words[#words + 1] = count > 1 and count .. " classes" or nil
    words[#words + 1] = overlap and ("IoU %.3g"):format(overlap) or nil
    return words
  end,
  find = function(graph)
    local layers = {}
    local rest = not (graph.is_ir or graph.is_function and lib.loop_with_body(graph))
      and lib.try(suppressions_in, graph)
    while rest and #rest > 0 do
      layers[#layers + 1], rest = first_stage(rest)
    end
    return layers
  end,
}
