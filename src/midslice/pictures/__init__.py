"""Sources of labelled pictures: folders, archives and visual fields."""
