"""What users call for detectors: tuning on their marks, and using the policy on new ones."""
