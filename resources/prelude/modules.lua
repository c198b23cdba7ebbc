-- `require`, for the modules in package.preload. A script reaches no file, so the host puts those of a target there.

local host = ...
local LOADING = {}
local package = { preload = {}, loaded = {} }

host.exports.package = package

function host.exports.require(name)
  if package.loaded[name] == LOADING then
    host.fail("the module " .. name .. " requires itself, directly or through others")
  elseif package.loaded[name] == nil then
    local module = package.preload[name] or host.fail("there is no module " .. tostring(name))
    package.loaded[name] = LOADING
    package.loaded[name] = module(name) or true
  end
  return package.loaded[name]
end

function host.add_module(name, chunk)
  package.preload[name] = chunk
end
