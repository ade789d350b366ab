@import dev.pumphouse.dashboard.view.BatchRow
@import dev.pumphouse.dashboard.view.Charts
@import dev.pumphouse.dashboard.view.DisplayLabels
@import dev.pumphouse.dashboard.view.Links
@import dev.pumphouse.dashboard.view.NumberFormats
@import dev.pumphouse.dashboard.view.PageContext
@import dev.pumphouse.proto.AgentInfo
@import dev.pumphouse.proto.Counts
@import dev.pumphouse.proto.FailureGroup
@import dev.pumphouse.proto.ScheduleInfo
@import java.util.List
@param PageContext context
@param Charts charts
@param List<BatchRow> batches
@param List<FailureGroup> groups
@param List<ScheduleInfo> schedules
!{Counts counts = context.status().getCounts();}
!{List<AgentInfo> agents = context.status().getAgentsList();}
!{int rows = 4;}
@template.layout(context = context, title = "Overview", content = @`
  <div class="heading">
    <div><h1>Overview</h1><p>The coordinator ${context.target()}</p></div>
    @template.parts.timeRanges(charts.range())
  </div>
  <div class="card tiles" id="totals">
    <a href="/tasks?state=running"><span>Running</span><b id="running">${NumberFormats.formatCount(counts.getRunning())}</b><small>of ${NumberFormats.formatCount(context.countConnectedSlots(), "slot")}</small></a>
    <a href="/tasks?state=queued"><span>Queued</span><b id="queued">${NumberFormats.formatCount(counts.getQueued())}</b><small>${counts.getQueued() == 0 ? "nothing waits" : "longest wait " + NumberFormats.formatAge(context.status().getOldestWaitingMillis())}</small></a>
    <a href="/timeline"><span>Throughput</span><b>${NumberFormats.formatCompact(charts.getRecentRate())}</b><small>per second</small></a>
    <a href="/tasks?state=completed"><span>Completed</span><b id="completed">${NumberFormats.formatCount(counts.getCompleted())}</b><small>in all</small></a>
    <a href="/failures"><span>Failed</span><b id="failed" class="${DisplayLabels.countFailed(counts) > 0 ? "error" : null}">${NumberFormats.formatCount(DisplayLabels.countFailed(counts))}</b><small>${DisplayLabels.countStopped(counts) == 0 ? "in all" : "and " + NumberFormats.formatCount(DisplayLabels.countStopped(counts)) + " stopped"}</small></a>
  </div>
  <div class="columns">
    @template.parts.charts(charts)
    <section class="card" id="batches">
      <header><h2>Batches</h2><a href="/batches">All batches</a></header>
      @template.parts.batches(batches, 3)
    </section>
    <section class="card" id="failures">
      <header><h2>Failures</h2><a href="/failures">All failures</a></header>
      @if(groups.isEmpty())
        @template.parts.noFailures()
      @else
        <ul class="rows">
          @for(FailureGroup group : groups.stream().limit(rows).toList())
            <li id="group-${group.getCause()}-${group.getType()}">
              <div class="line">
                <a class="name" href="${Links.getTaskUrl(group.getLatest().getId())}">${DisplayLabels.getHeadline(group.getLatest().getFailure())}</a>
                <span class="count ${DisplayLabels.getColorClass(group.getLatest().getState())}">${NumberFormats.formatCount(group.getCount())}</span>
              </div>
              <div class="line muted">
                <span class="clip">${DisplayLabels.truncate(group.getLatest().getFailure().getMessage())}</span>
                @template.parts.time(context, group.getLatest().getEndedAt())
              </div>
            </li>
          @endfor
        </ul>
        @template.parts.more(groups.size(), rows)
      @endif
    </section>
    <section class="card" id="agents">
      <header><h2>Agents</h2><a href="/agents">All agents</a></header>
      @if(agents.isEmpty())
        @template.parts.noAgents()
      @else
        <ul class="rows">
          @for(AgentInfo agent : agents.stream().limit(rows).toList())
            <li id="agent-${agent.getId()}">
              <div class="line">
                <a class="name" href="/agents#agent-${agent.getId()}">${agent.getName()}</a>
                <span class="state ${DisplayLabels.getColorClass(agent)}">${DisplayLabels.getLabel(agent)}</span>
              </div>
              @template.parts.meter(agent.getBusySlots(), agent.getSlots())
              <div class="line muted">
                <span>${agent.getBusySlots()} of ${NumberFormats.formatCount(agent.getSlots(), "slot")} busy</span>
                <span>${NumberFormats.formatCount(agent.getFinished())} finished</span>
              </div>
            </li>
          @endfor
        </ul>
        @template.parts.more(agents.size(), rows)
      @endif
    </section>
    <section class="card" id="schedules">
      <header><h2>Schedules</h2><a href="/schedules">All schedules</a></header>
      @template.parts.schedules(context, schedules, rows, false)
    </section>
  </div>
`)
