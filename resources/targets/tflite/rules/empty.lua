-- Ops on a selection by value, which can be empty.

local doubt = lib.fault_group("tflite-form", { severity = "unknown" })

local function may_be_empty(x) return x.dtype == "float32" and not lib.is_static(x.shape) and lib.may_be_none(x) end

local function last_size(x) return (x.shape or {})[x.rank] or -1 end

-- A part of fixed length gives a ConcatV2 that many elements along its last axis, whichever axis it joins.
local function has_columns(x)
  local parts = x.node.op == "ConcatV2" and x.node:inputs() or { x }
  return lib.any(parts, function(part) return part.dtype == x.dtype and last_size(part) > 0 end)
end

doubt "tflite-empty-softmax" {
  ops = "Softmax LogSoftmax",
  where = function(x) return may_be_empty(x) and last_size(x) < 0 and not has_columns(x) end,
  cause = "TensorFlow Lite crashes in a {op} over no elements, and these are selected by value",
  help = "The fix sends one more element through, the lowest float, and leaves it out again.",
  fix = function(x)
    if x.rank < 1 then
      decline("the rank of " .. x.name .. " is not known")
    end
    local shape = Shape(x)
    local column = ConcatV2({ Slice(shape, { 0 }, { x.rank - 1 }), Constant({ 1 }, "int32") }, 0)
    local extra = Fill(column, -lib.LARGEST_FLOAT)
    local result = this:add(this.op, { ConcatV2({ x, extra }, -1) })
    return GatherV2(result, Range(0, GatherV2(shape, x.rank - 1, 0), 1), x.rank - 1)
  end,
}

doubt "tflite-empty-unpack" {
  ops = "Unpack",
  where = may_be_empty,
  cause = "TensorFlow Lite fails on an Unpack of an empty tensor, and this one is selected by value",
  help = "The fix gathers each part.",
  fix = function(x)
    local parts = {}
    for part = 1, this:attr("num") do
      parts[part] = GatherV2(x, part - 1, this:attr("axis"))
    end
    return table.unpack(parts)
  end,
}

-- As in where(size(x) > 0, this, other).
local function is_unused_if_empty(x)
  local uses, is_public = lib.takers(this:output(0))
  if #uses ~= 1 or is_public or uses[1].node.op ~= "SelectV2" or uses[1].input ~= 1 then
    return false
  end
  local test = uses[1].node:producer(0)
  return test.op == "Greater" and test:producer(0).op == "Size" and lib.equal(test:input(1).values, { 0 })
    and lib.source(test:producer(0):input(0)) == lib.source(x)
end

doubt "tflite-empty-maximum" {
  ops = "Max Min",
  where = function(x, axes) return may_be_empty(x) and lib.reduces_open_axis(x, axes) and not is_unused_if_empty(x) end,
  cause = "In TensorFlow Lite, the {op} of an empty selection is the last finite float, and not infinite",
  help = "The fix takes the logarithm of 0 where nothing was selected, since the arithmetic kernels give no infinity.",
  fix = function(x, axes)
    local has_some = Greater(Size(x), 0)
    local lowest = Log(Cast(has_some, "float32"))
    return SelectV2(has_some, this:add(this.op, { x, axes }, lib.attrs(this)), this.op == "Max" and lowest or -lowest)
  end,
}

doubt "tflite-empty-mean" (lib.faults.empty_mean("TensorFlow Lite"))

local function fetched_results()
  return lib.filter(this:outputs(), lib.is_fetched)
end

doubt "tflite-empty-top-k" {
  ops = "TopKV2",
  where = function(x, k) return x.rank == 1 and not k.values and lib.may_be_none(k) and #fetched_results() > 0 end,
  cause = "TensorFlow Lite fails to give a TopKV2 as an output where it is empty, and this one's k is a count",
  help = "The fix ends in a GatherV2, which can be an empty output.",
  runtime_message = "Invalid tensor size",
  fix = function(x, k)
    local values, places = TopKV2(x, k, lib.attrs(this))
    return lib.first_rows(values, values), lib.first_rows(places, places)
  end,
}
