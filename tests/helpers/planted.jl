function smooth!(v, u)
    v[2:end-1, :] .= u[1:end-2, :] .+ u[3:end, :] # site: slices
    return v
end

u, v = ones(2562, 2048), zeros(2562, 2048)
for _ in 1:8
    smooth!(v, u)
    GC.gc(false)
end
println(sum(v))
