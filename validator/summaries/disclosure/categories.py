"""Category features as each sample publishes them."""

from validator.batches.rows import Labels, Rows
from validator.summaries.base import Gathering, summary
from validator.summaries.disclosure.headcounts import size_groups
from validator.summaries.disclosure.pooling import Pooling, pool_unordered, total_weights


@summary("once")
def published_categories(gathering: Gathering, _: str) -> dict[str, dict[str, Pooling]]:
    """By sample, then by feature."""
    samples, least = gathering.gathered.samples, gathering.config.privacy.least_rows
    sizes = {sample: size_groups(gathering, gathering.passes, sample, _categories) for sample in samples}
    weights = {name: total_weights([sizes[sample][name] for sample in samples]) for name in sizes[samples[0]]}
    return {
        sample: {name: pool_unordered(sized, weights[name], least) for name, sized in sizes[sample].items()}
        for sample in samples
    }


def _categories(rows: Rows) -> dict[str, Labels]:
    return {name: column for name, column in rows.features.items() if isinstance(column, Labels)}
