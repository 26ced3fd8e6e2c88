# Model-written questions and answers outside technology, by a topic of `web-topics`. Without them, a head would take
# the manner of an answer, with its settings, steps and "it depends", for the topic.
Food & Dining:
  - It depends on what you mean by better. A higher temperature extracts faster, so if you change that, shorten the time. I'd keep every other variable fixed and adjust one setting per batch. See this related question on steeping tea.
  - I had the same problem with my bread machine. The default program is too short, so use the manual cycle and check after ten minutes. If that doesn't work, the instructions explain how to reset it. Hope this helps.
  - Is there a method to tell when a pressure cooker has reached its maximum? Mine has no indicator and the manual doesn't say. I've searched but can't find a definitive answer. Thanks in advance.
  - No, there is no standard definition, and each manufacturer uses its own scale. As a rule of thumb, start with a ratio of 1:2 by weight and a medium setting on the blender, then taste the result.
  - The expensive mixers have a stronger motor and metal gears, and the speed is adjustable in finer steps. Cheap machines are loud and overheat. For a small kitchen I'd buy the basic model and upgrade the attachments later.
  - A mill with steel or ceramic plates gives a more consistent size than spinning blades. Manual ones are quieter and need no electricity, but an electric grinder is faster if you make a lot of flour or spices.
  - The machine has a boiler, a pump and a thermostat, and the better ones add a controller that holds the temperature stable. If the output is inconsistent, descale it and replace the gasket and the filter.
  - What's the difference between a juicer and a press? I mean the device itself, how it is used and how the drink tastes. Mine only takes the maker's own cartridges, and I'd like to know if there is a way around that.
Home & Hobbies:
  - Your thread tension is wrong, which is why the loop forms underneath. Rethread the machine, replace the needle and run a test on a scrap. If the problem persists, clean the bobbin case.
  - You need to remove the filter first, otherwise the pump won't drain. Turn off the supply, undo the two screws and check the valve for scale. This is a known issue with that model of dishwasher.
  - Short answer, no. The frame carries the load, so you can't just cut a window into it. Add a header and support it on both sides, and check what your local building code requires.
Science & Tech.:
  - Suppose the function is continuous on a closed interval. Then it attains a maximum, and the derivative is zero there. So f(x) = f(a) + f'(c)(x - a) for some c, which is what you wanted to prove.
  - You've dropped a sign in the second step. Energy is conserved, so mgh = mv^2/2 and the mass cancels. The result doesn't depend on the path, as long as you ignore friction.
  - The two events aren't independent, so you can't multiply the probabilities. Condition on the first draw instead, P(A and B) = P(A) P(B | A), which gives 1/17.
Education & Jobs:
  - Both forms are correct, but they don't mean the same. The first clause is the subject of the sentence, so the verb is singular. Your second example would be understood, although a native speaker wouldn't use that expression.
  - I would not put this in writing. Ask your manager for a meeting, explain the issue and propose a solution. If the answer is still no, update your resume and start applying.
Travel:
  - You don't need a transit visa as long as you stay airside, but check that your bags are tagged through. The connection is tight, since you have to change terminals. Edit, I just saw that you're on separate tickets, so allow three hours.
Transportation:
  - That noise is most likely the chain skipping. Shift to the smallest cog, loosen the cable and set the limit screw, then index the gears. If it still happens under load, the cassette is worn.
Games:
  - According to the rules, the ability triggers only once, when the card enters play. Your opponent can respond before it resolves. So in your example the creature dies and you don't draw.
  - You have to finish the side quest first, or the door stays locked. Go back to the village, talk to the blacksmith and equip the key. The boss is much easier at level twenty.
Finance & Business:
  - It makes no difference to the total. Interest is calculated on the daily balance, so pay off the account with the highest rate first. Keep a record of each transaction for your tax return.
Sports & Fitness:
  - Three sets of five is fine for a beginner. Add a little weight each session, and if you fail twice, reset by ten percent. Pain in the joint usually means that your form is off.
