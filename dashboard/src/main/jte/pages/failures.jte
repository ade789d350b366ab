@import dev.pumphouse.dashboard.view.DisplayLabels
@import dev.pumphouse.dashboard.view.NumberFormats
@import dev.pumphouse.dashboard.view.PageContext
@import dev.pumphouse.proto.FailureGroup
@import dev.pumphouse.proto.TaskInfo
@import java.util.List
@param PageContext context
@param List<FailureGroup> groups
@param List<TaskInfo> tasks
!{int limit = 50;}
@template.layout(context = context, title = "Failures", content = @`
  <div class="heading">
    <div><h1>Failures</h1><p>The last 1,000 tasks that did not complete, by cause</p></div>
    @if(!groups.isEmpty())<a class="button" href="/tasks?state=unsuccessful">As one list</a>@endif
  </div>
  @if(groups.isEmpty())<section class="card">@template.parts.noFailures()</section>@endif
  @for(FailureGroup group : groups.stream().limit(limit).toList())
    <section class="card" id="group-${group.getCause()}-${group.getType()}">
      <header>
        <h2>${DisplayLabels.getHeadline(group.getLatest().getFailure())} <small>${group.getType()}</small></h2>
        <span class="count ${DisplayLabels.getColorClass(group.getLatest().getState())}">${NumberFormats.formatCount(group.getCount())}</span>
      </header>
      !{List<TaskInfo> latest = tasks.stream().filter(task -> DisplayLabels.isInGroup(group, task)).limit(5).toList();}
      @template.parts.tasks(context, latest)
      @template.parts.more((int) group.getCount(), latest.size())
    </section>
  @endfor
  @template.parts.more(groups.size(), limit)
`)
