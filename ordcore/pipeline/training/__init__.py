"""What a training job is given, and the folds that it stores."""
