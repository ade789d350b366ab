@import dev.pumphouse.dashboard.view.BatchRow
@import dev.pumphouse.dashboard.view.NumberFormats
@import java.util.List
@param List<BatchRow> batches
@param int limit
@if(batches.isEmpty())
  @template.parts.empty("No batches", "Each map over a set of inputs shows its progress here.", "pumphouse map --input files.txt -- wc -l {}")
@else
  <ul class="rows">
    @for(BatchRow row : batches.stream().limit(limit).toList())
      <li id="${row.getElementId()}">
        <div class="line">
          <a class="name" href="${row.getTasksUrl("")}">${row.getTitle()}</a>
          <span class="figure">@if(row.hasKnownSize())${row.getPercentEnded()}%@else<span class="muted">size unknown</span>@endif</span>
        </div>
        <svg class="meter" role="progressbar" aria-label="${row.getTitle()}" aria-valuenow="${row.getPercentEnded()}">
          <rect class="warn" width="${NumberFormats.formatPercent(row.countEnded(), row.countTotal())}" height="100%"></rect>
          <rect class="bad" width="${NumberFormats.formatPercent(row.countCompleted() + row.countFailed(), row.countTotal())}" height="100%"></rect>
          <rect class="good" width="${NumberFormats.formatPercent(row.countCompleted(), row.countTotal())}" height="100%"></rect>
        </svg>
        <div class="line muted">
          <span class="facts">
            <span>${NumberFormats.formatCount(row.countEnded())} of ${NumberFormats.formatCount(row.countTotal())} ended</span>
            @if(row.countFailed() > 0)<a class="error" href="${row.getTasksUrl("unsuccessful")}">${NumberFormats.formatCount(row.countFailed())} failed</a>@endif
            @if(row.countStopped() > 0)<span>${NumberFormats.formatCount(row.countStopped())} stopped</span>@endif
          </span>
          <span class="clip">session ${row.getSessionLabel()}</span>
        </div>
      </li>
    @endfor
  </ul>
  @template.parts.more(batches.size(), limit)
@endif
