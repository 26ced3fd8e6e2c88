# Model-written questions and answers on programming. The public sets have next to none, and their everyday words,
# such as "key", "map", "table" and "event", point to other domains.
- |
  Your listener is attached before the button exists, so it never fires. Delegate the event to a parent that is already on the page:
  ```
  $(document).on('click', '.buy-ticket', function (e) { e.preventDefault(); showCart(); });
  ```
  Hope this helps...
- |
  You need a LEFT JOIN, otherwise customers with no orders disappear from the result
  ```
  SELECT c.name, COUNT(o.id) FROM customers c
  LEFT JOIN orders o ON o.customer_id = c.id GROUP BY c.name
  ```
  Note that COUNT(*) would give you 1 for those rows, not 0.
- The session is closed by the time the view renders, so the proxy can't fetch its children. Either mark the association as eager, or fetch join it in the query. I wouldn't keep the entity manager open for the whole request, since you end up with one select per row.
- |
  Put this in your config, then press the leader key twice in normal mode:
  ```
  nnoremap <leader><leader> :bnext<CR>
  ```
  If there is a pause, some plugin has bound a longer sequence that starts the same way. The editor waits to see which one you mean.
- Floats are taken out of the normal flow, which is why the parent collapses to zero height. Give the wrapper overflow hidden, or add a clearing div after the last column. The margin on the sidebar is also 10px too wide. Here's a fiddle.
- |
  Try this
  ```
  animals = ['cat', 'dog', 'horse', 'cat']
  counts = {}
  for a in animals:
      counts[a] = counts.get(a, 0) + 1
  print(max(counts, key=counts.get))
  ```
  It prints cat. If there is a tie you get whichever came first.
- You're returning a pointer to a local variable. It goes out of scope when the function ends, so anything can happen after that, including appearing to work. Allocate it on the heap, or better, return the struct by value and let the caller own it.
- |
  Months start at zero, so January is 0 and December is 11. That's why your birthday comes out a month late.
  ```
  Calendar cal = Calendar.getInstance();
  cal.set(1990, Calendar.MARCH, 14);
  long days = (now.getTime() - cal.getTimeInMillis()) / 86400000L;
  ```
  Watch out for daylight saving and leap years if you subtract dates like this.
- I had the same problem. In my case the activity was being recreated on rotation and the fragment still held the old context. Save what you need in the bundle and restore it, and don't touch views from the background task. Cleaning the project didn't help.
- |
  The star is greedy, so it eats everything up to the last quote on the line. Make it lazy, or match anything that is not a quote:
  ```
  /"([^"]*)"/g
  ```
  The first group holds the word. For the sentence in your example this gives "apple" and "banana".
- Cells are reused as you scroll, so whatever you set for one row is still there for the next. Reset the image and the label every time the table view asks its delegate for a cell. Also check that the outlet is connected in the storyboard, or it will be nil.
- |
  Assuming each student has a list of courses, you can flatten and group them with LINQ:
  ```
  var best = students.SelectMany(s => s.Courses)
      .Where(c => c.Grade > 70)
      .GroupBy(c => c.Teacher)
      .Select(g => new { Teacher = g.Key, Average = g.Average(c => c.Grade) });
  ```
  Untested, but you get the idea.
- |
  You are echoing before the redirect, so the headers have already gone out. Move the check to the very top:
  ```
  <?php
  session_start();
  if (!isset($_SESSION['member'])) { header('Location: login.php'); exit; }
  ```
  And please escape the form input, your query is open to injection.
- Sort the intervals by their start, then walk through them once and merge each with the previous one if they overlap. That is O(n log n) for the sort and linear after it. Your nested loop compares every pair, which is why it times out on large inputs.
- |
  This is just a fold. Carry the smallest and the largest value along in a pair:
  ```
  range (x:xs) = foldl step (x, x) xs
    where step (lo, hi) y = (min lo y, max hi y)
  ```
  The type checker complains about your version because division isn't defined for integers.
- |
  Quote the variable, or the shell splits names that have spaces in them
  ```
  for f in ~/Music/*.wav; do
      lame "$f" "${f%.wav}.mp3"
  done
  ```
  No need to parse the output of ls.
- |
  In your model:
  ```
  class Recipe < ActiveRecord::Base
    has_many :ingredients, dependent: :destroy
    accepts_nested_attributes_for :ingredients
  end
  ```
  Then build one ingredient in the controller's new action, otherwise the nested fields don't show up in the form.
- The call is asynchronous. Your function returns before the response arrives, so the variable is still undefined when you alert it. Do the work inside the success callback, or pass in a callback of your own.
- A static member belongs to the class and not to any instance, so it can't be overridden, only hidden. If Dog and Cat should behave differently, declare the method abstract in Animal and implement it in each subclass. That is what polymorphism is for.
- |
  Convert the column to a factor first, and then aggregate:
  ```
  df$species <- factor(df$species)
  aggregate(weight ~ species + year, data = df, FUN = mean)
  ggplot(df, aes(year, weight, colour = species)) + geom_line()
  ```
  Missing values are dropped unless you say otherwise.
- Binding only works on public properties, and yours is a field. Make it a property, raise the changed notification in the setter, and set the data context of the window. The output pane lists binding errors while you debug, which saves a lot of guessing.
- |
  You create the marker inside the loop, but every closure shares the same variable, so they all open the last city.
  ```
  places.forEach(function (place) {
    var marker = new Marker({ position: new LatLng(place.lat, place.lng), map: map, title: place.hotel });
    marker.addListener('click', function () { info.open(map, marker); });
  });
  ```
- The linker can't find the definition because the template lives in the cpp file. The compiler has to see the whole body wherever it is instantiated, so move it into the header. Undefined reference errors for ordinary functions usually mean the libraries are in the wrong order.
- |
  Don't move the player by a fixed amount each frame, multiply by the elapsed time:
  ```
  void Update() {
      position.x += speed * deltaTime;
      if (bounds.Intersects(enemy.bounds)) { health -= 10; }
  }
  ```
  Removing bullets from the list while you iterate over it is what throws the exception.
- That jar is missing from the classpath at run time. Its scope is provided in your pom, so it compiles but isn't packaged in the war. Change the scope, rebuild and redeploy. If the bean still isn't injected, check that the package is scanned.
- |
  Use an absolute reference for the range, or do it in a macro:
  ```
  For Each cell In Sheets("Sales").Range("B2:B200")
      If cell.Value > 1000 Then cell.Interior.Color = vbYellow
  Next cell
  ```
  Selecting each cell first is what makes your version so slow.
- Never store money in a double. Most decimal fractions have no exact binary form, so the total drifts by a cent after a few additions. Keep the price as an integer number of cents or use a decimal type, and round only when you format the string.
- |
  The elements are in a default namespace, so your path matches nothing. Declare a prefix and use it:
  ```
  <xsl:for-each select="b:library/b:book[b:author='Austen']">
    <li><xsl:value-of select="b:title"/></li>
  </xsl:for-each>
  ```
- Thanks everyone, I figured it out. The file was saved with a different encoding, and the first line had an invisible byte order mark... After reading it as UTF-8 the comparison returns true and the accents print properly. Leaving this here in case someone else runs into it.
- |
  You want the rewrite to skip real files and folders:
  ```
  RewriteCond %{REQUEST_FILENAME} !-f
  RewriteRule ^shop/([a-z-]+)$ product.php?name=$1 [L,QSA]
  ```
  Your stylesheets break because their paths are relative.
- Think of it as a graph where each station is a node and each route an edge. Breadth first search gives you the fewest changes, and Dijkstra with a priority queue the shortest journey. Keep a visited set or the recursion never ends, and store each node's parent to rebuild the path.
- |
  Filter across the relation with a double underscore:
  ```
  Patient.objects.filter(appointment__doctor=request.user, appointment__date__gte=today).distinct()
  ```
  Then loop over the queryset in the template. You don't need the extra view.
- You committed on a detached head, so no branch points at that work. It isn't lost. Find the hash in the reflog, create a branch there and merge it. Don't force push if anyone else has pulled already.
- |
  Integer division truncates, so 5/9 is 0 and every temperature comes out as zero.
  ```
  double celsius = (fahrenheit - 32) * 5.0 / 9;
  printf("%.1f degrees\n", celsius);
  ```
  Also scanf needs the address of the variable, which explains the crash.
- Validation runs on submit, for every field in the form, whichever button was pressed. Put the cancel button in its own group, or disable the inputs that are hidden, because the browser skips those. You still have to validate on the server.
- |
  Draw in paintComponent and call repaint, don't keep the graphics object around:
  ```
  protected void paintComponent(Graphics g) {
      super.paintComponent(g);
      g.setColor(Color.RED);
      g.fillOval(x, y, radius * 2, radius * 2);
  }
  ```
  The picture flickers because you sleep on the event thread.
- It depends what you mean by equal. The operator compares references, so two strings with the same characters can still differ. Use the equals method, and if you override it in your own class, override the hash code too or sets and maps will behave strangely.
- |
  Shuffle once and deal from the top, instead of picking random cards until you find an unused one
  ```
  deck = [(rank, suit) for suit in 'SHDC' for rank in range(2, 15)]
  random.shuffle(deck)
  hand, deck = deck[:5], deck[5:]
  ```
- Don't keep a comma separated list in one column. Make a third table with the id of the movie and the id of the actor, with a foreign key on each and a primary key on both. Then finding everyone in a film is a simple join, and you can index it.
- |
  Release the player only after the song has finished. At the moment it is deallocated as soon as the method returns, so you hear nothing.
  ```
  self.player = [[AVAudioPlayer alloc] initWithContentsOfURL:url error:&error];
  self.player.delegate = self;
  [self.player play];
  ```
- How can I pass a value from one page to the next without putting it in the query string? I have a dropdown and a grid, and after the postback the selected item is always the first one. I tried a hidden field but it is empty in the code behind. What am I doing wrong?
- |
  I'm new to this and can't see why my loop only prints the last team:
  ```
  for (int i = 0; i < teams.length; i++);
  {
      System.out.println(teams[last] + " scored " + goals[last]);
  }
  ```
  I expected one line for each match. Any help would be appreciated, thanks in advance!
- Is there a way to make the footer stick to the bottom when the content is short? With absolute position it overlaps the text on long pages. It looks fine in Firefox and Chrome but not in IE. I would prefer not to use tables or script.
- |
  You can vectorise it, there's no need for the two loops:
  ```
  [X, Y] = meshgrid(1:n, 1:m);
  d = sqrt((X - cx).^2 + (Y - cy).^2);
  img(d > r) = 0;
  ```
  The dot matters. Without it you get a matrix product and the dimensions don't agree.
- The access token you're sending belongs to the app, not to the user, so the call to post on the wall is refused. Ask for the permission in the login dialog, exchange the code for a token in your callback, and read the error field of the JSON response.
- |
  Use awk for this
  ```
  awk -F, '$3 == "France" { total += $5 } END { print total }' exports.csv
  ```
  It splits each line on commas and sums the fifth field. It won't cope with commas inside quotes.
- A singleton is really a global in disguise, and it makes the class hard to test. Pass the dependency to the constructor behind an interface and let a factory or the container decide how long it lives. Your controller shouldn't know about the repository's connection at all.
- |
  The recursion has no base case for an empty list:
  ```
  (define (total items)
    (if (null? items) 0 (+ (car items) (total (cdr items)))))
  ```
  Add an accumulator if you want the call to be in tail position.
- A read can return fewer bytes than were sent, since the stream has no notion of messages. Send the length first, then loop until the buffer is full. Flush the writer too, or both ends will block waiting for each other.
- |
  Your theme's loop is still using the main query. Make a new one for the category and reset afterwards:
  ```
  $news = new WP_Query(array('category_name' => 'weddings', 'posts_per_page' => 3));
  while ($news->have_posts()) { $news->the_post(); the_title(); }
  wp_reset_postdata();
  ```
- Wrap content means the list is only as tall as its children, and the weight is ignored unless the height is zero. Nest the two buttons in a horizontal layout and align that to the parent's bottom. After changing the array, notify the adapter.
- |
  State updates are batched, so the count is stale inside the handler. Pass a function:
  ```
  setGuests(prev => [...prev, { name, room }]);
  ```
  Each item also needs a stable key, and the index isn't one.
- No, there is no guarantee about the order in which arguments are evaluated, and modifying the same variable twice in one expression is undefined behaviour. The standard lets the compiler do as it likes. Split it into two statements and it will also be easier to read.
- |
  You only have to test divisors up to the square root:
  ```
  def is_prime(n):
      return n > 1 and all(n % d for d in range(2, int(n ** 0.5) + 1))
  ```
  For the sum of all primes below two million, a sieve is much faster.
- The stored procedure returns no rows because comparing with null is never true. Use IS NULL, or coalesce the parameter. I'd also get rid of the cursor, as a single update with a subquery sets the salary for every employee of the department at once.
- |
  Group by the month and take the mean:
  ```
  rain = weather.groupby(weather['date'].dt.month)['rainfall'].mean()
  rain.plot(kind='bar')
  ```
  The warning appears because you assign to a copy of a slice of the frame.
- In the editor, open the preferences and search for key bindings. The shortcut is taken by another command, so unbind that one first. For indentation, set tabs to spaces per file type, and then reformat the buffer. Macros are recorded into a register and can be replayed.
- |
  The mail goes out as plain text unless you set the content type:
  ```
  msg.setFrom(sender);
  msg.setSubject("Your invitation to the party");
  msg.setContent(body, "text/html; charset=utf-8");
  Transport.send(msg);
  ```
  Attachments need a multipart message.
- The animation queues up each time the mouse enters, so the menu keeps sliding after you leave. Call stop before you fade. And ids must be unique, which is why only the first photo of the gallery responds. Use a class and this inside the handler.
- |
  Declare the array with my and take a reference, otherwise the lists are flattened into one:
  ```
  my %family = (smith => ['Anna', 'Tom'], jones => ['Mary']);
  print "$_: @{ $family{$_} }\n" for sort keys %family;
  ```
  Always turn on strict and warnings.
- With Hibernate or any JPA provider, a lazy association is loaded on first use, and only while its entity is managed. Once the transaction ends the object is detached. Load what the JSF page needs in the session bean, or use an entity graph.
- Lazy loading defers the work until someone asks for the value. It's good for images far down the page and for collections that you seldom read. Eager loading costs one bigger trip to the database, but saves many small ones.
- Container-managed transactions begin and commit around each EJB call, so you shouldn't flush or roll back by hand. If you need finer control, make the bean application-managed and inject a JTA user transaction. See this post for the details.
- A view scoped bean lives as long as you stay on the same view, and a request scoped one is built again for each postback. Use a servlet filter for the login check, and a converter for the objects in your select menu.
- Routes are matched from top to bottom, so the catch-all swallows your booking path. Move it to the end. For the return address, pass it as a parameter and redirect there after the user signs in.
- Use a factory when the caller shouldn't know the concrete type, and a builder when there are many optional arguments. A decorator wraps an object to add behaviour, while an adapter or a facade only changes how you talk to it.
- The observer is never removed, so the parent keeps the child alive and you leak memory. Hold a weak reference, or unsubscribe when the view goes away. The retain count won't tell you anything useful.
- There are two ways to do it. Either raise an event from the user control and handle it in the page, or expose a public property. I prefer the first, as the control then needs no knowledge of its host. This answer has an example.
- Catch only the exceptions that you can handle and let the rest bubble up. Close the resource in a finally block. If you rethrow, wrap the original so that the stack trace isn't lost.
- Serialization follows every reference, so a cycle between the order and its customer never ends. Mark one side as transient, or map the entities to plain transfer objects before you return them from the service.
- A materialized view stores its result, where a normal view runs the query each time. Refresh it after the nightly load. A trigger would work too, but it holds locks for the length of the transaction.
- Forms authentication stores a ticket in a cookie, and the membership provider only checks the password. Roles are separate. If people are logged out at random, the application pool is recycling and taking the session with it.
- Set the z-index on the positioned parent, as the child can't escape its stacking context. For the hover colour, your selector is less specific than the theme's. Inspect the element to see which rule wins.
- That isn't possible with the public API. You could subclass the widget and override its draw method, or use reflection as a workaround, but it may break in the next version. There is an open bug report about it.
- Spring creates the proxy only for calls from outside, so an annotated method that you call from the same class runs without a transaction. Move it to another bean. And don't create the bean with new, or nothing is wired.
- Each worker takes a job from the queue, and the main thread waits until all have finished. A pool of a fixed size is enough. You only need to synchronize the counter, or make it atomic.
