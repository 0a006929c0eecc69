"""The first screen: the panel, its held-out scores, and the warnings."""

from sgmlvq.report.section import Results, Section

_TEMPLATE = """
{% macro stability() %}
<h2>Would other samples give the same panel?</h2>
<p>{{ verdict.stability(summary) }}</p>
{% endmacro %}
{% set shown = 12 %}
{% set priced = options.costs or options.budget is not none %}
{# A short panel leaves room below it. #}
{% set short = summary.markers|length < 7 %}
<p class="kicker">
  <strong><bdi>{{ title }}</bdi></strong> · {{ summary.samples|counted("sample") }}
  {{- " in " ~ summary.groups|counted("group") if summary.groups }} ·
  {{ summary.features|counted("feature") }} · {{ summary.classes|length }} classes
</p>
{% if summary.signal %}
<h1>
  A panel of {{ summary.size|counted("marker") }} for telling
  {% if summary.classes|length == 2 and summary.classes|join|length <= 40 %}
  <bdi>{{ summary.classes|first }}</bdi> from <bdi>{{ summary.classes|last }}</bdi>
  {% else %}{{ summary.classes|length }} classes apart{% endif %}
</h1>
{% else %}
<h1>{{ verdict.no_signal(summary).heading }}</h1>
<p class="warning lead">{{ verdict.no_signal(summary).verdict|flags }}</p>
{% endif %}
{{ parts.warnings(summary.warnings) }}
{% set added = summary.added_value %}
<div class="answer"><div>
{% if summary.signal %}
  <h2>Which markers?</h2>
  <table class="markers">
    <thead><tr>
      <th>Marker</th><th colspan="2">Relevance</th><th class="n">Chosen in</th>
    </tr></thead>
    {% for marker in summary.markers[:shown] %}
    {% set width = 100 * marker.relevance / summary.markers[0].relevance %}
    <tr>
      <th>{{ marker.feature|named }}</th>
      <td class="bar"><i style="width: {{ width|round|int }}%"></i></td>
      {{ parts.cells([marker.relevance, marker.selection_frequency]|map("percent")) }}
    </tr>
    {% endfor %}
  </table>
  <p class="how">
    {% if summary.markers[shown:] %}
    <a href="#members">{{ summary.markers[shown:]|length }} more below</a>.
    {% endif %}
    Relevance is a marker's weight in the model. “Chosen in” is the share of the
    {{ results.outcome.folds|length }} cross-validation folds that selected it.
    {% if summary.compact_size < summary.size %}
    A <a href="#size">panel of {{ summary.compact_size }}</a> is nearly as good.
    {% endif %}
    {{ "A bundle counts as one marker." if options.bundles }}
    {% if options.required %}
    Required in every panel: {{ options.required|map("named")|join(", ") }}.
    {% endif %}
    {{ "The panel costs %g."|format(summary.cost) if priced }}
  </p>
  {{ stability() if short }}
{% else %}
  <h2>What does that mean?</h2>
  <p>{{ verdict.no_signal(summary).explanation|flags }}</p>
  <p>This report presents no panel, and the model should not be used.</p>
{% endif %}
</div><div>
  <h2>How well, on unseen samples?</h2>
  <div class="tiles{{ '' if summary.signal else ' muted' }}">
    {{ parts.tile(summary, "mcc", "MCC") }}
    {% if "sensitivity" in summary %}
    {{ parts.tile(summary, "sensitivity", "Sensitivity", "percent") }}
    {{ parts.tile(summary, "specificity", "Specificity", "percent") }}
    {% else %}
    {{ parts.tile(summary, "balanced_accuracy", "Balanced accuracy", "percent") }}
    {% endif %}
    {{ parts.tile(summary, "auc", "AUC") }}
  </div>
  <p class="how">
    With 95% intervals. {{ verdict.scored_sizes(summary) }}
    MCC (Matthews correlation) is 1 if every prediction is right, and 0 for guessing.
    {% if "sensitivity" in summary %}
    Sensitivity and specificity are for <bdi>{{ summary.positive }}</bdi>
    {{- ", at the threshold that was asked for" if summary.operating_point }}.
    {% endif %}
    {% if summary.operating_point %}
    Without that threshold, MCC is {{ summary.operating_point.mcc_without_threshold|two }}: compare
    this figure with other methods and sizes.
    {% endif %}
    {% if summary.batches %}
    Within batches, MCC is {{ verdict.with_interval(summary, "mcc_within_batches") }}.
    {% endif %}
  </p>
  {% if added and summary.signal %}
  <p><a href="#added-value">Added value</a> over
    <bdi>{{ (added.covariates + added.required)|map("named")|join(", ")|truncate(60) }}</bdi>:
    {% if added.auc_gain_interval[0] > 0 %}{{ added.auc_gain|two }} in AUC.
    {% else %}no significant gain.{% endif %}
  </p>
  {% endif %}
  {% if summary.signal and summary.comparisons %}
  <h2>Do other methods do better?</h2>
  <p>
    {{ verdict.against_baselines(summary) }}
    {% if options.required or options.bundles or priced %}
    The baselines ignore required features, bundles and costs, so they had a freer choice.
    {% endif %}
  </p>
  {% endif %}
  {{ stability() if summary.signal and not short }}
</div></div>
"""

SECTION = Section[Results]("answer", "The answer", _TEMPLATE)
