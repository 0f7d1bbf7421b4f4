# Lines that refault, and what trace advises in their place. Usage: edits.jl [CASE [edited]]
using LinearAlgebra

function slices(edited, u, v)
    if edited
        @views @. v[2:end-1, :] = 0.5 * (u[1:end-2, :] + u[3:end, :])
    else
        v[2:end-1, :] .= 0.5 .* (u[1:end-2, :] .+ u[3:end, :])
    end
    return v
end

function fuse(edited, u, v)
    if edited
        return @. v = 0.5 * u + u
    end
    return 0.5 * u + u
end

function product(edited, u, v)
    a = u[:, 1:16]
    if edited
        return mul!(v, a, u[1:16, :])
    end
    return a * u[1:16, :]
end

function time(case, edited)
    u = [sin(i + 2j) for i in 1:2400, j in 1:2400]
    v = case(edited, u, zero(u))
    seconds = @elapsed for _ in 1:40
        v = case(edited, u, v)
    end
    println(seconds, " ", round(sum(abs, v), sigdigits=6))
end

isempty(ARGS) ? println("slices fuse product") : time(getfield(Main, Symbol(ARGS[1])), length(ARGS) > 1)
