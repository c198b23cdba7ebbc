pass = {
  name = "fold-axes", title = "Reshape BatchMatMul, Gather and ReverseV2 to rank 3",
  summary = "Reshape BatchMatMul, Gather and ReverseV2 to rank 3, and their results back.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  repairs = { "converter-layout/image-rank" },
}

local function sizes_of(tensor) return lib.sizes(tensor, 1) end

-- All axes before the given one, that axis, and all after it.
local function to_rank_3(tensor, sizes, axis)
  axis = axis % #sizes + 1
  return Reshape(tensor, { lib.product(sizes, 1, axis - 1), sizes[axis], lib.product(sizes, axis + 1) })
end

-- By op: its result, in any shape with the same order of elements.
local folded = {}

function folded.GatherV2(data, indices, axis)
  if (this:attr("batch_dims") or 0) ~= 0 then
    decline(this.name .. " has batch_dims=" .. this:attr("batch_dims"))
  end
  return GatherV2(to_rank_3(data, sizes_of(data), axis and lib.values(axis)[1] or 0), Reshape(indices, { -1 }), 1)
end

function folded.ReverseV2(data, axes)
  local sizes = sizes_of(data)
  for _, axis in ipairs(lib.values(axes)) do
    data = ReverseV2(to_rank_3(data, sizes, axis), { 1 })
  end
  return data
end

function folded.BatchMatMulV2(a, b)
  local function as_batch(operand)
    local sizes, result = sizes_of(operand), sizes_of(this:output(0))
    local count = lib.product(sizes, 1, #sizes - 2)
    if count ~= 1 and count ~= lib.product(result, 1, #result - 2) then
      decline(this.name .. " broadcasts an operand along some axes of its batch only")
    end
    return Reshape(operand, { count, sizes[#sizes - 1], sizes[#sizes] })
  end
  return _G[this.op](as_batch(a), as_batch(b), { adj_x = this:attr("adj_x"), adj_y = this:attr("adj_y") })
end
folded.Gather, folded.BatchMatMul = folded.GatherV2, folded.BatchMatMulV2

function repair(_, node)
  node:replace(Reshape(folded[node.op](table.unpack(node:inputs())), sizes_of(node:output(0))))
end
