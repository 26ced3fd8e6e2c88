# The defaults: English technology text, judged by rules that leave code and tables alone.
{}
