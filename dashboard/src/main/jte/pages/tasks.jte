@import dev.pumphouse.dashboard.view.PageContext
@import dev.pumphouse.dashboard.view.TaskSearch
@import dev.pumphouse.proto.TaskPage
@param PageContext context
@param TaskSearch search
@param TaskPage page
@template.layout(context = context, title = "Tasks", content = @`
  <div class="heading">
    <div><h1>Tasks</h1><p>Newest first: all that are live or unread, and the last that ended</p></div>
  </div>
  <form id="filters" class="filters" action="/tasks" data-keep>
    <input type="search" name="name" value="${search.name()}" placeholder="Name contains" aria-label="Name contains">
    <input name="session" value="${search.session()}" placeholder="Session" aria-label="Session name or id">
    <select name="state" aria-label="State">
      <option value="">any state</option>
      @for(String state : TaskSearch.listStateChoices())
        <option value="${state}" selected="${state.equals(search.state())}">${state.replace('_', ' ')}</option>
      @endfor
    </select>
    @if(search.batch() != 0)
      <label><input type="checkbox" name="batch" value="${Long.toUnsignedString(search.batch())}" checked> only this batch</label>
    @endif
    <button class="primary">Filter</button>
    @if(search.isFiltered())<a href="/tasks">Clear</a>@endif
  </form>
  <section class="card" id="tasks">
    @if(page.getTasksCount() > 0)
      @template.parts.tasks(context, page.getTasksList())
    @elseif(search.before() != 0)
      @template.parts.empty("No older tasks", "The ones that were here have left the history.")
    @elseif(search.isFiltered())
      @template.parts.empty("No task matches", "Names are matched as written, capitals included.")
    @else
      @template.parts.empty("No tasks yet", "Each one shows here as soon as it is submitted.", "pumphouse exec -- uname -a")
    @endif
  </section>
  <nav class="actions pager" id="pager" aria-label="Pages">
    @if(search.before() != 0)<a id="newest" class="button" href="${search.getPageUrl(0)}">Newest</a>@endif
    @if(page.getNext() != 0)<a id="older" class="button" href="${search.getPageUrl(page.getNext())}">Older</a>@endif
  </nav>
`)
