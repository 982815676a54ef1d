# Reads the JSON of `weir eig` on a Laplacian, and fails unless the run spilled to disk and its
# values are the closed form's. Takes -v grid="NX NY NZ" and -v count=K.

function mode(number, points) {
    return 2 - 2 * cos(number * atan2(0, -1) / (points + 1))
}

function take_lowest(    key, best, value) {
    for (key in spectrum)
        if (best == "" || spectrum[key] < spectrum[best])
            best = key
    value = spectrum[best]
    delete spectrum[best]
    return value
}

function fail(reason) {
    print "quickstart: " reason > "/dev/stderr"
    exit 1
}

BEGIN {
    split(grid, size)
    for (x = 1; x <= count; x++)
        for (y = 1; y <= count; y++)
            for (z = 1; z <= count; z++)
                spectrum[x, y, z] = mode(x, size[1]) + mode(y, size[2]) + mode(z, size[3])
    printf "%-18s %s\n", "eigenvalue", "closed form"
}

/\]/ { in_values = 0 }
in_values {
    exact = take_lowest()
    printf "%-18.12g %.12g\n", $1, exact
    right += ($1 - exact) ^ 2 <= (1e-8 * exact) ^ 2
}
/"eigenvalues"/ { in_values = 1 }
/"spill_bytes"/ { spilled = $2 + 0 }
/"disk_read_bytes"/ { bytes_read = $2 + 0 }

END {
    printf "Spilled %.0f MiB to disk and read %.0f MiB.\n", spilled / 2 ^ 20, bytes_read / 2 ^ 20
    if (right != count)
        fail("the eigenvalues differ from the closed form")
    if (!spilled)
        fail("the problem fitted in memory, so the disk was not tried")
}
