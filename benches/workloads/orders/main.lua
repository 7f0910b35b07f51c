-- A table of handlers, which is Lua's large switch: a soldier obeys a long list of orders.
local abs, max, min = math.abs, math.max, math.min
local floor = math.floor
local seed = 0

local function roll(range)
  seed = (seed * 1101 + 12345) % 0x100000
  return floor(seed / 256) % range
end

local handlers = {
  function(u) u.y = u.y + u.speed end, -- north
  function(u) u.y = u.y - u.speed end, -- south
  function(u) u.x = u.x + u.speed end, -- east
  function(u) u.x = u.x - u.speed end, -- west
  function(u) u.speed = 4 end, -- run
  function(u) u.speed = 2 end, -- walk
  function(u) u.speed = 1 end, -- crawl
  function(u) u.speed = 0 end, -- halt
  function(u) u.ammo = max(u.ammo - 1, 0) end, -- fire
  function(u) u.ammo = max(u.ammo - 3, 0) end, -- burst
  function(u) u.ammo = 30 end, -- reload
  function(u) u.ammo = floor(u.ammo / 2) end, -- share
  function(u) u.health = min(u.health + 25, 100) end, -- heal
  function(u) u.health = max(u.health - 20, 1) end, -- charge
  function(u) u.morale = u.morale + 1 end, -- rest
  function(u) u.morale = u.morale - 1 end, -- retreat
  function(u) u.morale = floor(abs(u.x) / 8) end, -- rally
  function(u) u.x = 0 end, -- home
  function(u) u.y = 0 end, -- line
  function(u) u.x = -u.x end, -- flank
  function(u) u.y = -u.y end, -- mirror
  function(u) u.gold = u.gold + u.ammo end, -- loot
  function(u) u.gold = max(u.gold - 50, 0) end, -- pay
  function(u) u.gold = 0 end, -- bank
}

local orders = {}
while #orders < 40000 do orders[#orders + 1] = 1 + roll(4096) % 24 end

local u = { x = 0, y = 0, speed = 0, ammo = 0, health = 0, morale = 0, gold = 0 }
local checksum = 0
for _ = 1, 200 do
  for i = 1, #orders do
    handlers[orders[i]](u)
    checksum = (checksum + u.x + u.y + u.health + u.morale + u.gold) % 0x1000000
  end
end
print(checksum)
