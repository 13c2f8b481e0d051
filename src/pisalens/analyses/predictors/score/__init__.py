"""Study 1 with the score itself as the outcome: its task, its SHAP values and their tables."""
