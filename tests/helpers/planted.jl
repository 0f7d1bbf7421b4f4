function smooth!(v, u)
    v[2:end-1, :] .= u[1:end-2, :] .+ u[3:end, :] # site: slices
    return v
end

u, v = ones(2562, 2048), zeros(2562, 2048)
for _ in 1:8
    smooth!(v, u)
    GC.gc(false)
end
@time for _ in 1:4
    global u = ones(2562, 2048) # site: timed
end
println(sum(v))
