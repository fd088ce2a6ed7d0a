import click
run=click.Command("e")
