"""Register: align each T2 slice with its T1, and the sagittal discs with the axial slices."""
