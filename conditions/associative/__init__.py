"""Rating the outcomes of compound cues, as in the summation task of Pérez et al. (2022)."""
