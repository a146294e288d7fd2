from .inference.parallel import Workers as Workers
from .loading.load import load_datasets as load_datasets
from .loading.load import load_trials as load_trials
from .report.bids import export_bids as export_bids
