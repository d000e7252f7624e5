# A slice of the default studies, on fewer folds. Its means are frozen in scores-slice.csv.
studies: [comparisons]
comparisons: {datasets: [BS], methods: [POM-R, DMLNN-R, FUSION], folds: 2}
