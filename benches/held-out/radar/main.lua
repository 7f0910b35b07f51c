-- Iterators: each ship looks through the level's actors for the nearest enemy.
local min = math.min
local floor = math.floor
local seed = 0

local function roll(range)
  seed = (seed * 1101 + 12345) % 0x100000
  return floor(seed / 256) % range
end

local Ship, Buoy = {}, {}
local actors = {}

local function actors_of(class)
  local i = 0
  return function()
    repeat i = i + 1 until not actors[i] or actors[i].class == class
    return actors[i]
  end
end

for i = 0, 159 do
  actors[#actors + 1] = { class = Buoy }
  actors[#actors + 1] = { class = Ship, fleet = i % 4, x = roll(4096), y = roll(4096) }
end

local function nearest_enemy(seeker)
  local nearest = 100000000
  for other in actors_of(Ship) do
    if other.fleet ~= seeker.fleet then
      local dx, dy = other.x - seeker.x, other.y - seeker.y
      nearest = min(nearest, dx * dx + dy * dy)
    end
  end
  return nearest
end

local checksum = 0
for _ = 1, 300 do
  for ship in actors_of(Ship) do checksum = (checksum + nearest_enemy(ship)) % 0x1000000 end
  for ship in actors_of(Ship) do ship.x = (ship.x + 1 + ship.fleet) % 4096 end
end
print(checksum)
