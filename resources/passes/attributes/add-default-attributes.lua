pass = {
  name = "add-default-attributes", title = "Write out default attributes",
  summary = "Write out the attributes that the target would fill in, for consumers that know no defaults.",
  exactness = "exact",
  automatic = true,
  models = "tensorflow",
  repairs = { "converter-op/absent-default", "missing-attribute/absent-default" },
}

local defaults_by_op = {}

local function defaults_of(graph, op)
  if not defaults_by_op[op] then
    local names = {}
    for name, attr in pairs((graph:signature(op) or { attrs = {} }).attrs) do
      if attr.default ~= nil then
        table.insert(names, name)
      end
    end
    table.sort(names)
    defaults_by_op[op] = names
  end
  return defaults_by_op[op]
end

function run(model)
  for _, graph in ipairs(model:graphs()) do
    for _, node in ipairs(graph:nodes()) do
      for _, name in ipairs(defaults_of(graph, node.op)) do
        if node:holds_default(name) then
          node:set_attr(name, node:attr(name))
        end
      end
    end
  end
end
