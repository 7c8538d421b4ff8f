"""The suffixes of the files that are read."""

IMAGES = (".png", ".gif", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".pbm", ".pgm", ".ppm", ".webp")
DRAWINGS = (".svg", ".svgz")
MESHES = (".obj", ".ply", ".stl")
WORKBOOKS = (".xlsx", ".xlsm")
#: What a folder is searched for.
SUFFIXES = (
    *IMAGES,
    *DRAWINGS,
    *MESHES,
    *WORKBOOKS,
    *(".csv", ".tsv", ".txt", ".dat", ".xy", ".xyz"),
    *(".tps", ".nts", ".dta", ".fcsv", ".pts", ".pp", ".am", ".landmarkascii"),
    *(".json", ".geojson", ".roi", ".zip", ".npy", ".npz"),
)
