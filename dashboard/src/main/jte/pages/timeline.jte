@import dev.pumphouse.dashboard.view.DisplayLabels
@import dev.pumphouse.dashboard.view.Links
@import dev.pumphouse.dashboard.view.PageContext
@import dev.pumphouse.dashboard.view.TimeRange
@import dev.pumphouse.dashboard.view.Timeline
@param PageContext context
@param TimeRange range
@param Timeline timeline
@template.layout(context = context, title = "Timeline", content = @`
  <div class="heading">
    <div><h1>Timeline</h1><p>Which worker ran what, for the last 1,000 tasks</p></div>
    @template.parts.timeRanges(range)
  </div>
  <section class="card" id="timeline">
    @if(timeline.getTracks().isEmpty())
      @template.parts.empty("Nothing ran in the last " + range.getLabel(), "Each slot gets a track here, with a bar for each of its tasks.")
    @else
      <header>
        <h2>Slots <small>and their workers' process ids</small></h2>
        <div class="legend"><span class="busy">running</span><span class="good">completed</span><span class="bad">failed</span><span class="warn">stopped</span></div>
      </header>
      <div class="tracks">
        @for(Timeline.Track track : timeline.getTracks())
          <div class="track" id="track-${track.agent()}-${track.slot()}">
            <div><div class="clip">${track.agent()}</div><div class="muted">slot ${track.slot() + 1}</div></div>
            <svg>
              @for(Timeline.Bar bar : track.bars())
                <a id="bar-${bar.task().getId()}" href="${Links.getTaskUrl(bar.task().getId())}"><title>${DisplayLabels.truncate(bar.task().getName())}: ${DisplayLabels.getLabel(bar.task().getState())}, ${context.formatRunTime(bar.task())}, pid ${bar.task().getPid()}</title><rect class="${DisplayLabels.getColorClass(bar.task().getState())}" x="${bar.extent().x()}" width="${bar.extent().width()}" height="24" rx="3"></rect>@if(bar.extent().fitsLabel())<svg x="${bar.extent().x()}" width="${bar.extent().width()}" height="24"><text x="6" y="16">${DisplayLabels.truncate(bar.task().getName())}</text></svg>@endif</a>
              @endfor
              @for(Timeline.ProcessSpan process : track.processSpans())
                <svg class="process" x="${process.extent().x()}" width="${process.extent().width()}" y="27" height="17"><path d="M0.5 5V0.5H9999"></path>@if(process.extent().fitsLabel())<text x="5" y="14">${process.pid()}</text>@endif</svg>
              @endfor
            </svg>
          </div>
        @endfor
        <div class="track"><div></div>@template.parts.axis(timeline.getDisplayedMillis())</div>
      </div>
    @endif
  </section>
`)
