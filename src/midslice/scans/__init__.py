"""Files to studies, series and slice pairs in anatomical order."""
